#include "core/underdetermined/ring_quadrature.h"

#include <algorithm>
#include <numeric>

namespace amlss::underdetermined
{

namespace
{
constexpr double kVagueConcentration = 4; // below it, three deviations cover most of the ring
constexpr double kWidening = 1.15; // a quadrature that is too narrow errs more than a wide one
constexpr int kRingPoints = 16;    // integrate a smooth, even bell exactly enough
constexpr double kBellReach = 6;   // deviations, beyond which the bell has no mass
constexpr double kLeastConcentration = 1e-3; // keeps a flat level's width finite

/// Their square roots step through the unit cube without repeating; that of 5 is the golden one.
constexpr double kStepSquares[kMostSources] = {0, 1.25, 2, 3, 7, 11, 13, 19, 23, 29, 31, 41};

/// Tukey's lambda distribution with these is nearly normal, and has quantiles in closed form.
constexpr double kTukeyShape = 0.135, kTukeyScale = 1 / 0.1975;

/// Orders the sources so that those placed last, at the low levels, are the best determined.
std::array<int, kMostSources> pivot_order(Small curvature)
{
    std::array<int, kMostSources> order{};
    for (int level = 0; level < curvature.rows(); ++level) {
        const double pivot = curvature.diagonal().real().maxCoeff(&order[level]);
        const Small column = curvature.col(order[level]);
        curvature -= outer(column, column) / pivot;
        curvature(order[level], order[level]) = -HUGE_VAL;
    }
    return order;
}
} // namespace

RingQuadrature::RingQuadrature(int sources, int num_paths)
    : sources_(sources), nodes_(num_paths * sources)
{
    problem_.channel.sources = sources;
    problem_.num_paths = num_paths;
    problem_.steps.resize(nodes_.size());
    problem_.log_weights.resize(num_paths);
    for (int depth = 0; depth < sources; ++depth) {
        const double stride =
            depth ? std::sqrt(kStepSquares[depth]) + (depth == 1) * 0.5 : 1.0 / num_paths;
        // Paths from the middle outwards mirror each other, and each level's ranks are even.
        std::vector<int> paths(num_paths);
        std::iota(paths.begin(), paths.end(), 0);
        const auto place = [&](int path) {
            return std::remainder((path - (num_paths - 1) / 2.0) * stride, 1.0);
        };
        std::sort(paths.begin(), paths.end(), [&](int a, int b) { return place(a) < place(b); });
        for (int rank = 0; rank < num_paths; ++rank) {
            const double u = (rank + 0.5) / num_paths;
            const double low = std::pow(u, kTukeyShape), high = std::pow(1 - u, kTukeyShape);
            nodes_[paths[rank] * sources + sources - 1 - depth] = {
                Sample(std::polar(1.0, 2 * M_PI * (u - 0.5))), float(kTukeyScale * (low - high)),
                float(std::log(kTukeyScale * kTukeyShape * (low / u + high / (1 - u))))};
        }
    }
}

void RingQuadrature::fit(const Gains& gains, const Small& whitener, const Small& whitened_mixing,
                         const PerSource& precision)
{
    Small curvature = inner(whitened_mixing, whitened_mixing);
    for (int i = 0; i < sources_; ++i)
        curvature(i, i) += precision[i];
    problem_.source_at = pivot_order(curvature);
    Small sorter = Small::Zero(sources_, sources_);
    for (int level = 0; level < sources_; ++level)
        sorter(level, problem_.source_at[level]) = 1;
    const Small sorted = outer(product(sorter, curvature), sorter);
    const Small lower = cholesky(sorted);
    const Small from_pull = product(underdetermined::whitener(sorted), sorter);

    problem_.channel.gains = gains;
    to_table(whitener, problem_.channel.whitener);
    to_table(outer(from_pull, whitened_mixing), problem_.channel.matched);
    to_table(from_pull, problem_.from_pull);
    to_table(lower.adjoint(), problem_.upper);

    std::fill(problem_.log_weights.begin(), problem_.log_weights.end(), 0);
    log_scale_ = -std::log(problem_.num_paths);
    for (int level = 0; level < sources_; ++level) {
        const double concentration =
            2 * std::max(std::norm(lower(level, level)) - 1, kLeastConcentration);
        if (level)
            place_level(level, concentration);
        else
            place_last_level(concentration);
    }
    price_steps();
}

void RingQuadrature::price_steps()
{
    const int last = sources_ - 1;
    for (int path = 0; path < problem_.num_paths; ++path) {
        for (int level = 0; level <= last; ++level) {
            RingProblem::Step& own = step(path, level);
            own.leak = -problem_.upper[level][last] * step(path, last).offset;
            own.slack = 2 * problem_.upper[level][level].real() * (1 - own.offset.real());
        }
    }
}

void RingQuadrature::place_level(int level, double concentration)
{
    const bool vague = concentration < kVagueConcentration;
    const float spread = float(kWidening / std::sqrt(concentration));
    for (int path = 0; path < problem_.num_paths; ++path) {
        const Node& node = nodes_[path * sources_ + level];
        step(path, level).offset = vague ? node.anywhere : std::polar(1.f, spread * node.deviation);
        problem_.log_weights[path] += vague ? 0 : node.log_sparseness;
    }
    log_scale_ += vague ? 0 : std::log(spread / (2 * M_PI));
}

/// Nothing depends on the last source's phase, so it is integrated out: its law is von Mises.
void RingQuadrature::place_last_level(double concentration)
{
    const double reach = std::min(M_PI, kBellReach / std::sqrt(concentration));
    double mass = 0, mean = 0;
    for (int point = 0; point < kRingPoints; ++point) {
        const double cosine = std::cos((point + 0.5) * reach / kRingPoints);
        const double density = std::exp(concentration * (cosine - 1));
        mass += density;
        mean += density * cosine;
    }
    mean /= mass;
    for (int path = 0; path < problem_.num_paths; ++path)
        step(path, 0).offset = float(mean);
    log_scale_ += std::log(mass * reach / (kRingPoints * M_PI)) + concentration * (1 - mean);
}

} // namespace amlss::underdetermined
