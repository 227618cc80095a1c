#include "core/underdetermined/shaped/trellis.h"

#include <algorithm>
#include <array>
#include <random>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/shaped/trellis.cc"
#include <hwy/foreach_target.h>
#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::shaped::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;

constexpr float kHopeless = 14; // nats behind the best path; the true one is once in 1e6 symbols
constexpr float kStrainGain = 0.125; // follows within a few symbol periods
constexpr float kMostStrain = 8;     // fills any beam
constexpr int kBisections = 8;       // find the cost that fills the beam to a quarter of a nat
constexpr float kLeastPivot = 0.5;   // exactly it is 1 or more, but G is cut off at its band
constexpr float kNoPath = 1e30f;
constexpr int kMostPoints = 8;
constexpr int kWidest = Trellis::kWidest;

HWY_INLINE int whole_vectors(int count)
{
    return (count + kLanes - 1) / kLanes * kLanes;
}

/// Turns G into L and y into z, from the last symbol to the first.
bool factorise(Trellis& trellis)
{
    const int band = trellis.band, stride = trellis.stride;
    for (int index = trellis.count - 1; index >= 0; --index) {
        float *const re = trellis.row(index), *const im = re + stride;
        if (!(re[0] > kLeastPivot))
            return false;
        const float root = std::sqrt(re[0]);
        for (int at = 0; at <= band; at += kLanes) {
            store(load(re + at) * all(1 / root), re + at);
            store(load(im + at) * all(1 / root), im + at);
        }
        re[0] = root;
        const Sample z = trellis.matched[index] /= root;
        for (int back = 1; back <= std::min(band, index); ++back) {
            const Sample factor(-re[back], im[back]);
            trellis.matched[index - back] += factor * z;
            float* const earlier = trellis.row(index - back);
            for (int at = 0; at + back <= band; at += kLanes) {
                Pair sum{load(earlier + at), load(earlier + stride + at)};
                add_product(sum, all(factor), {load(re + back + at), load(im + back + at)});
                store(sum.re, earlier + at);
                store(sum.im, earlier + stride + at);
            }
        }
    }
    return true;
}

/// The paths that are alive after one symbol.
struct Paths {
    int count = 0;
    float cost[kWidest];
    uint64_t latest[kWidest]; ///< The last symbols' numbers.
    float* echoes; ///< What each path adds to the next `band` terms: real parts, then imaginary.
};

class Beam
{
public:
    Beam(Trellis& trellis, const std::vector<Sample>& points, int width, int memory)
        : trellis_(trellis), points_(points), order_(int(points.size())), width_(width),
          bits_(__builtin_ctz(order_)), state_((1ull << std::min(63, memory * bits_)) - 1),
          stride_(whole_vectors(trellis.band) + kLanes)
    {
        trellis.scratch.assign(2 * stride_ * (2 * width + 1), 0);
        column_ = trellis.scratch.data();
        old_->echoes = column_ + 2 * stride_;
        new_->echoes = old_->echoes + 2 * stride_ * width;
        old_->count = 1;
        old_->cost[0] = 0;
        old_->latest[0] = 0;
    }

    void step(int index)
    {
        const int row = whole_vectors(old_->count);
        const float least = price_branches(index, row);
        const size_t first = trellis_.edges.size();
        strain_ += kStrainGain * (std::max(least, 0.f) - strain_);
        branch(row, least, least + allowance(row, least));
        share_out(first);
        carry_echoes(index);
        std::swap(old_, new_);
    }

    /// Joins all paths in one last step, which has no symbol.
    void finish()
    {
        const size_t first = trellis_.edges.size();
        new_->count = 0;
        for (int path = 0; path < old_->count; ++path)
            join(path, 0, 0, old_->cost[path]);
        share_out(first);
    }

private:
    /// Fills `prices_`, with a row of paths for each point, and returns the least.
    float price_branches(int index, int row)
    {
        float *const re = next_echo_[0], *const im = next_echo_[1];
        for (int path = 0; path < old_->count; ++path) {
            re[path] = old_->echoes[2 * stride_ * path];
            im[path] = old_->echoes[2 * stride_ * path + stride_];
        }
        const float pivot = trellis_.row(index)[0];
        Real least = all(kNoPath);
        for (int at = 0; at < row; at += kLanes) {
            const Mask alive = hn::FirstN(kTag, size_t(old_->count - at));
            const Pair left = minus(all(trellis_.matched[index]), {load(re + at), load(im + at)});
            for (int point = 0; point < order_; ++point) {
                const Real sum =
                    load(old_->cost + at) + power(minus(left, all(pivot * points_[point])));
                const Real finite = hn::IfThenElse(sum < all(kNoPath / 2), sum, all(kNoPath / 2));
                const Real price = hn::IfThenElse(alive, finite, all(kNoPath));
                store(price, prices_ + point * row + at);
                least = hn::Min(least, price);
            }
        }
        return hn::GetLane(hn::MinOfLanes(kTag, least));
    }

    int count_within(int row, float limit) const
    {
        size_t count = 0;
        for (int at = 0; at < row * order_; at += kLanes)
            count += hn::CountTrue(kTag, load(prices_ + at) <= all(limit));
        return int(count);
    }

    /// How far behind the best a branch may be, so that the beam holds them all.
    float allowance(int row, float least) const
    {
        const float widest = kHopeless * std::clamp(strain_, 1.f, kMostStrain);
        if (old_->count * order_ <= width_ || count_within(row, least + widest) <= width_)
            return widest;
        float fits = 0, step = widest / 2;
        for (int round = 0; round < kBisections; ++round, step /= 2)
            fits += count_within(row, least + fits + step) <= width_ ? step : 0;
        return fits;
    }

    void branch(int row, float least, float limit)
    {
        new_->count = 0;
        for (int point = 0; point < order_; ++point)
            for (int at = 0; at < row; at += kLanes) {
                const float* const prices = prices_ + point * row + at;
                uint32_t kept = 0;
                hn::StoreMaskBits(kTag, load(prices) <= all(limit),
                                  reinterpret_cast<uint8_t*>(&kept));
                for (; kept && new_->count < width_; kept &= kept - 1) {
                    const int lane = __builtin_ctz(kept), from = at + lane;
                    join(from, point, (old_->latest[from] << bits_ | point) & state_,
                         prices[lane] - least);
                }
            }
    }

    /// Adds an edge to the path that ends in `latest`. Its share holds its cost for now.
    HWY_INLINE void join(int from, int point, uint64_t latest, float cost)
    {
        uint16_t& slot = slots_[latest * 0x9e3779b97f4a7c15ull >> (64 - kSlotBits)];
        const bool known = slot < new_->count && new_->latest[slot] == latest;
        if (!known) {
            slot = uint16_t(new_->count++);
            new_->latest[slot] = latest;
        }
        if (!known || cost < new_->cost[slot]) {
            new_->cost[slot] = cost;
            parents_[slot] = from;
            symbols_[slot] = point;
        }
        trellis_.edges.push_back({uint16_t(from), slot, point, cost});
    }

    /// A merged path has the probability of all its edges together.
    void share_out(size_t first)
    {
        Trellis::Edge *const begin = trellis_.edges.data() + first, *const end =
                                                                        trellis_.edges.data() +
                                                                        trellis_.edges.size();
        float odds[kWidest];
        std::fill_n(odds, new_->count, 0.f);
        for (auto edge = begin; edge != end; ++edge) {
            const float lead = new_->cost[edge->to] - edge->share;
            odds[edge->to] += edge->share = lead < 0 ? std::exp(lead) : 1;
        }
        if (end - begin > new_->count) {
            for (auto edge = begin; edge != end; ++edge)
                edge->share /= odds[edge->to];
            for (int path = 0; path < new_->count; ++path)
                if (odds[path] > 1)
                    new_->cost[path] -= std::log(odds[path]);
        }
        trellis_.first_edge.push_back(int(trellis_.edges.size()));
    }

    void carry_echoes(int index)
    {
        const int band = trellis_.band, stride = stride_;
        for (int ahead = 1; ahead <= band; ++ahead) {
            const float* const row = trellis_.row(index + ahead);
            column_[ahead - 1] = row[ahead];
            column_[stride + ahead - 1] = row[trellis_.stride + ahead];
        }
        for (int at = 0; at < band; at += kLanes) {
            const Pair column{load(column_ + at), load(column_ + stride + at)};
            for (int path = 0; path < new_->count; ++path) {
                const float* const from = old_->echoes + 2 * stride * parents_[path] + at + 1;
                float* const to = new_->echoes + 2 * stride * path + at;
                Pair sum{load(from), load(from + stride)};
                add_product(sum, all(points_[symbols_[path]]), column);
                store(sum.re, to);
                store(sum.im, to + stride);
            }
        }
    }

    static constexpr int kSlotBits = 12; // a collision only leaves two paths unmerged

    Trellis& trellis_;
    const std::vector<Sample>& points_;
    const int order_, width_, bits_;
    const uint64_t state_; ///< The bits of `latest` that tell paths apart.
    const int stride_;
    /// What the best path has lately paid for a symbol. The true one pays under 1, so more means
    /// that it is lost, as it is at the start, and the beam must reach further to find it again.
    float strain_ = kMostStrain;
    float* column_;
    Paths paths_[2]{}, *old_ = paths_, *new_ = paths_ + 1;
    float next_echo_[2][kWidest]{};
    float prices_[kMostPoints * kWidest];
    int parents_[kWidest], symbols_[kWidest];
    uint16_t slots_[1 << kSlotBits]{};
};

bool run_forward(Trellis& trellis, const std::vector<Sample>& points, int width, int memory)
{
    if (!factorise(trellis))
        return false;
    Beam beam(trellis, points, width, memory);
    for (int index = 0; index < trellis.count; ++index)
        beam.step(index);
    beam.finish();
    return true;
}

} // namespace amlss::shaped::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::shaped
{
HWY_EXPORT(run_forward);

void Trellis::prepare(int symbols, int neighbours)
{
    constexpr int lanes = 16; // a vector may start at a row's last entry
    count = symbols;
    band = neighbours;
    stride = band + lanes;
    gram.assign(2 * stride * size_t(count + 2 * band), 0);
    matched.resize(count);
}

bool Trellis::solve(const std::vector<Sample>& points, int width, int memory)
{
    edges.clear();
    first_edge.assign(1, 0);
    if (!HWY_DYNAMIC_DISPATCH(run_forward)(*this, points, width, memory))
        return false;
    trace_back(points);
    return true;
}

void Trellis::trace_back(const std::vector<Sample>& points)
{
    mean.resize(count + 1);
    drawn.resize(count + 1);
    surprise.resize(count + 1);
    std::minstd_rand random;
    std::array<float, kWidest> masses[2] = {{1}, {}};
    float *after = masses[0].data(), *before = masses[1].data();
    int path = 0;
    for (int index = count; index >= 0; --index) {
        float luck = float(random()) / float(random.max());
        const Edge* taken = nullptr;
        Sample sum = 0;
        int paths = 0;
        for (int at = first_edge[index]; at < first_edge[index + 1]; ++at) {
            const Edge& edge = edges[at];
            const float mass = after[edge.to] * edge.share;
            before[edge.from] += mass;
            sum += mass * points[edge.point];
            paths = std::max(paths, edge.to + 1);
            if (edge.to == path && luck >= 0) {
                taken = &edge;
                luck -= edge.share;
            }
        }
        mean[index] = sum;
        drawn[index] = points[taken->point];
        surprise[index] = taken->share < 1 ? -std::log(taken->share) : 0;
        path = taken->from;
        std::fill_n(after, paths, 0.f);
        std::swap(after, before);
    }
}

} // namespace amlss::shaped
#endif
