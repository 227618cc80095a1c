#include "core/underdetermined/joint_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/joint_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/moments-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

/// With fewer hypotheses than this, some lane needs nearly every one, and skipping does not pay.
constexpr int kFewestToSkip = 256;

/// Whether the points are the corners of a square about zero, as those of QPSK are.
HWY_INLINE bool is_square(const std::vector<Sample>& points)
{
    constexpr float kRounding = 1e-9f; // of the power sums below, squared
    if (points.size() != 4)
        return false;
    Sample first = 0, second = 0, third = 0;
    for (const Sample point : points) {
        first += point;
        second += point * point;
        third += point * point * point;
    }
    return std::norm(first) + std::norm(second) + std::norm(third) < kRounding;
}

/// The joint symbols as a tree with one level for each source. The log-likelihood of a leaf is
/// 2 Re(s^H z) - s^H G s. A first walk finds each node's best leaf, and a second weighs the nodes
/// that matter to some lane. Node k has the children from k * size + 1 on.
///
/// If `Square`, every symbol costs the same, and the last source is taken in axes that put its
/// points at +-1 +-j. Its leaves then sum in closed form, one axis at a time.
template <bool Square>
class SymbolTree
{
public:
    HWY_INLINE SymbolTree(const JointProblem& problem, float* scratch)
        : problem_(problem), points_(problem.points.data()), last_(problem.channel.sources - 1),
          skips_(problem.num_hypotheses() >= kFewestToSkip),
          axis_(Square ? points_[0] * Sample(0.5f, -0.5f) : 1), peaks_(scratch),
          energies_(scratch + problem.num_hypotheses() * kMaxLanes), costs_(energies_ + size())
    {
        for (int symbol = 0; symbol < size(); ++symbol) {
            energies_[symbol] = std::norm(points_[symbol]);
            for (int level = 0; level <= last_; ++level)
                costs_[level * size() + symbol] =
                    energies_[symbol] * problem.gram[level][level].real();
        }
        for (int level = 0; Square && level <= last_; ++level)
            common_cost_ += costs_[level * size()];
    }

    /// Returns the best leaf's log-likelihood, and fills in all of `posterior` but its distance.
    /// The posterior is that of the symbols, with their carriers removed.
    HWY_INLINE Real infer(const Pair* z, const Pair* carrier, Posterior& posterior)
    {
        Pair twice[kMostSources];
        for (int i = 0; i <= last_; ++i) {
            const Sample scale = i == last_ ? 2.f * std::conj(axis_) : 2.f;
            const Pair back = times(conjugate(carrier[i]), all(scale));
            twice[i] = times(z[i], back);
            for (int j = 0; j < i; ++j)
                leak_[j][i] = times(times(carrier[j], back), all(-problem_.gram[i][j]));
            for (int j = 0; j <= i; ++j)
                posterior.second[i][j] = zero_pair();
        }
        for (int symbol = 0; Square && symbol < size(); ++symbol)
            twig_leaks_[symbol] = times(leak_[last_ - 1][last_], all(points_[symbol]));

        const Real root = all(0.f);
        if (last_ == 0) {
            best_ = score_leaves(twice[0], root);
            posterior.odds = weigh_leaves(twice[0], hn::Neg(best_), posterior.mean[0],
                                          posterior.second[0][0].re);
        } else {
            best_ = score(0, 0, twice, root);
            posterior.odds = weigh(0, 0, twice, hn::Neg(best_), posterior.mean, posterior);
        }
        normalise(posterior);
        return best_ - all(common_cost_);
    }

private:
    HWY_INLINE int size() const { return Square ? 4 : int(problem_.points.size()); }
    HWY_INLINE int child(int node, int symbol) const { return node * size() + 1 + symbol; }

    HWY_INLINE bool negligible(int node) const
    {
        return skips_ &&
               hn::AllFalse(kTag, load(peaks_ + node * kLanes) - best_ > all(kNegligible));
    }

    HWY_INLINE Real keep_peak(int node, Real peak) const
    {
        store(peak, peaks_ + node * kLanes);
        return peak;
    }

    HWY_INLINE Real extended(Real metric, int level, int symbol, const Pair& z) const
    {
        const Pair point = all(points_[symbol]);
        const Real paid = Square ? metric : metric - all(costs_[level * size() + symbol]);
        return hn::MulAdd(point.re, z.re, hn::MulAdd(point.im, z.im, paid));
    }

    /// Takes a symbol at `level` out of the z of the later sources.
    HWY_INLINE void cancel(int level, int symbol, const Pair* z, Pair* rest) const
    {
        for (int i = level + 1; i <= last_; ++i) {
            Pair cleaned = z[i];
            add_product(cleaned, leak_[level][i], all(points_[symbol]));
            rest[i] = cleaned;
        }
    }

    /// The same for the last level but one, where most of the tree's nodes lie.
    HWY_INLINE Pair cancel_twig(int symbol, Pair z) const
    {
        if (Square)
            return plus(z, twig_leaks_[symbol]);
        add_product(z, leak_[last_ - 1][last_], all(points_[symbol]));
        return z;
    }

    HWY_INLINE Real score_leaves(const Pair& z, Real metric) const
    {
        if (Square)
            return metric + (hn::Abs(z.re) + hn::Abs(z.im));
        Real best = all(kImpossible);
        for (int symbol = 0; symbol < size(); ++symbol)
            best = hn::Max(best, extended(metric, last_, symbol, z));
        return best;
    }

    HWY_INLINE Real score_twigs(int node, const Pair* z, Real metric) const
    {
        const int level = last_ - 1;
        const Pair own = z[level], last = z[last_];
        Real best = all(kImpossible);
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real peak =
                score_leaves(cancel_twig(symbol, last), extended(metric, level, symbol, own));
            best = hn::Max(best, Square ? peak : keep_peak(child(node, symbol), peak));
        }
        return best;
    }

    Real score(int level, int node, const Pair* z, Real metric) const
    {
        if (level + 1 == last_)
            return score_twigs(node, z, metric);
        Real best = all(kImpossible);
        Pair rest[kMostSources];
        for (int symbol = 0; symbol < size(); ++symbol) {
            cancel(level, symbol, z, rest);
            const int below = child(node, symbol);
            const Real so_far = extended(metric, level, symbol, z[level]);
            const Real peak = level + 2 == last_ ? score_twigs(below, rest, so_far)
                                                 : score(level + 1, below, rest, so_far);
            best = hn::Max(best, keep_peak(below, peak));
        }
        return best;
    }

    /// The second walk's metrics count from the best leaf. Rounding can lift an outlier's above it.
    HWY_INLINE static Real odds_of(Real metric) { return relative_odds(hn::Min(metric, all(0.f))); }

    HWY_INLINE Real weigh_leaves(const Pair& z, Real metric, Pair& sum, Real& energy) const
    {
        if (Square) {
            const Real nearest = odds_of(score_leaves(z, metric)), one = all(1.f);
            const Real flip_re = relative_odds(all(-2.f) * hn::Abs(z.re));
            const Real flip_im = relative_odds(all(-2.f) * hn::Abs(z.im));
            const Real either_re = hn::MulAdd(nearest, flip_re, nearest);
            const Real either_im = hn::MulAdd(nearest, flip_im, nearest);
            sum = {hn::CopySignToAbs(either_im * (one - flip_re), z.re),
                   hn::CopySignToAbs(either_re * (one - flip_im), z.im)};
            return hn::MulAdd(either_re, flip_im, either_re);
        }
        Real odds = all(0.f);
        sum = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real leaf = odds_of(extended(metric, last_, symbol, z));
            odds = odds + leaf;
            add_product(sum, all(points_[symbol]), leaf);
            energy = hn::MulAdd(all(energies_[symbol]), leaf, energy);
        }
        return odds;
    }

    HWY_INLINE Real weigh_twigs(int node, const Pair* z, Real metric, Pair* sums,
                                Posterior& posterior) const
    {
        const int level = last_ - 1;
        Real odds = all(0.f), own_energy = all(0.f), last_energy = all(0.f);
        Pair own = zero_pair(), last = zero_pair(), cross = zero_pair(), below;
        for (int symbol = 0; symbol < size(); ++symbol) {
            if (!Square && negligible(child(node, symbol)))
                continue;
            const Real branch =
                weigh_leaves(cancel_twig(symbol, z[last_]),
                             extended(metric, level, symbol, z[level]), below, last_energy);
            odds = odds + branch;
            add_product(own, all(points_[symbol]), branch);
            own_energy = hn::MulAdd(all(energies_[symbol]), branch, own_energy);
            last = plus(last, below);
            add_outer(cross, below, all(points_[symbol]));
        }
        sums[level] = own;
        sums[last_] = last;
        posterior.second[last_][level] = plus(posterior.second[last_][level], cross);
        if (!Square) {
            posterior.second[level][level].re = posterior.second[level][level].re + own_energy;
            posterior.second[last_][last_].re = posterior.second[last_][last_].re + last_energy;
        }
        return odds;
    }

    /// Returns a node's odds, and in `sums` its symbols from `level` on, weighted by their odds.
    Real weigh(int level, int node, const Pair* z, Real metric, Pair* sums,
               Posterior& posterior) const
    {
        if (level + 1 == last_)
            return weigh_twigs(node, z, metric, sums, posterior);
        Real odds = all(0.f);
        Pair rest[kMostSources], below[kMostSources];
        for (int i = level; i <= last_; ++i)
            sums[i] = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            if (negligible(child(node, symbol)))
                continue;
            cancel(level, symbol, z, rest);
            const Real branch = weigh(level + 1, child(node, symbol), rest,
                                      extended(metric, level, symbol, z[level]), below, posterior);
            const Pair point = all(points_[symbol]);
            odds = odds + branch;
            add_product(sums[level], point, branch);
            Real& energy = posterior.second[level][level].re;
            if (!Square)
                energy = hn::MulAdd(all(energies_[symbol]), branch, energy);
            for (int i = level + 1; i <= last_; ++i) {
                sums[i] = plus(sums[i], below[i]);
                add_outer(posterior.second[i][level], below[i], point);
            }
        }
        return odds;
    }

    /// Divides the sums by the odds, and turns the last source back from its axes.
    HWY_INLINE void normalise(Posterior& posterior) const
    {
        posterior.odds = hn::Max(posterior.odds, all(kLeastFloat));
        const Real share = all(1.f) / posterior.odds;
        for (int i = 0; i <= last_; ++i) {
            const Pair factor = times(all(i == last_ ? axis_ : 1), share);
            posterior.mean[i] = times(posterior.mean[i], factor);
            for (int j = 0; j < i; ++j)
                posterior.second[i][j] = times(posterior.second[i][j], factor);
            Real& energy = posterior.second[i][i].re;
            energy = Square ? all(energies_[0]) : energy * share;
        }
    }

    const JointProblem& problem_;
    const Sample* const points_;
    const int last_;
    const bool skips_;
    const Sample axis_;
    float* const peaks_;    ///< Each node's best leaf.
    float* const energies_; ///< |s|^2 of each symbol.
    float* const costs_;    ///< G_ii |s|^2, by level and symbol.
    float common_cost_ = 0;
    Pair leak_[kMostSources][kMostSources]; ///< What a symbol of one source adds to another's z.
    Pair twig_leaks_[4];                    ///< The last of them, times each point of a square.
    Real best_;
};

/// Each source's carrier over the first vector, and its turn from one vector to the next.
HWY_INLINE void start_carriers(const JointProblem& problem, Pair* carrier, Pair* turn)
{
    for (int i = 0; i < problem.channel.sources; ++i) {
        Sample phasors[kLanes], step = problem.carrier_step[i];
        phasors[0] = problem.carrier[i];
        for (int filled = 1; filled < kLanes; filled *= 2, step *= step)
            for (int lane = 0; lane < filled; ++lane)
                phasors[filled + lane] = phasors[lane] * step;
        carrier[i] = load(phasors);
        turn[i] = all(step);
    }
}

/// Puts the symbols on their carriers, and finds the log-likelihood's slope along each phase.
HWY_INLINE void modulate(const JointProblem& problem, const Pair* z, const Pair* carrier,
                         Posterior& posterior, Real* slopes)
{
    for (int i = 0; i < problem.channel.sources; ++i) {
        posterior.mean[i] = times(posterior.mean[i], carrier[i]);
        slopes[i] = times(z[i], conjugate(posterior.mean[i])).im;
        for (int j = 0; j < i; ++j) {
            Pair& second = posterior.second[i][j];
            second = times(second, times(carrier[i], conjugate(carrier[j])));
            const Real coupling = times(second, all(problem.gram[j][i])).im;
            slopes[i] = slopes[i] + coupling;
            slopes[j] = slopes[j] - coupling;
        }
    }
}

template <bool Square>
void detect(const JointProblem& problem, const Span& span, int first, Outputs out, float* scratch,
            Moments& moments, CarrierErrors& errors)
{
    const int sources = problem.channel.sources;
    SymbolTree<Square> tree(problem, scratch);
    MomentSums sums(span.antennas, sources);
    Posterior posterior;
    Pair x[kMostAntennas], z[kMostSources], carrier[kMostSources], turn[kMostSources];
    Real slopes[kMostSources], phase[kMostSources], frequency[kMostSources];
    start_carriers(problem, carrier, turn);
    for (int i = 0; i < sources; ++i)
        phase[i] = frequency[i] = all(0.f);

    for (int at = 0; at < span.count; at += kLanes) {
        if (at + kLanes > first) {
            const Mask usable = load_antennas(span, at, problem.channel.gains, x);
            const Real energy = match(problem.channel, span.antennas, x, z);
            posterior.distance = energy - tree.infer(z, carrier, posterior);
            if (out)
                store_means(posterior, sources, usable, out, at);
            modulate(problem, z, carrier, posterior, slopes);
            const Real weight = sums.add(usable, x, posterior);
            const Real lever = hn::Iota(kTag, at - 0.5f * (span.count - 1)) * weight;
            for (int i = 0; i < sources; ++i) {
                phase[i] = hn::MulAdd(slopes[i], weight, phase[i]);
                frequency[i] = hn::MulAdd(slopes[i], lever, frequency[i]);
            }
        }
        for (int i = 0; i < sources; ++i)
            carrier[i] = times(carrier[i], turn[i]);
    }
    sums.reduce(moments);
    for (int i = 0; i < sources; ++i) {
        errors.phase[i] = total(phase[i]);
        errors.frequency[i] = total(frequency[i]);
    }
}

} // namespace

void detect_jointly_lanes(const JointProblem& problem, const Span& span, int first, Outputs out,
                          float* scratch, Moments& moments, CarrierErrors& errors)
{
    const bool square = problem.channel.sources > 1 && is_square(problem.points);
    (square ? detect<true> : detect<false>)(problem, span, first, out, scratch, moments, errors);
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(detect_jointly_lanes);

void detect_jointly(const JointProblem& problem, const Span& span, int first, Outputs out,
                    float* scratch, Moments& moments, CarrierErrors& errors)
{
    HWY_DYNAMIC_DISPATCH(detect_jointly_lanes)(problem, span, first, out, scratch, moments, errors);
}
} // namespace amlss::underdetermined
#endif
