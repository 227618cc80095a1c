#include "core/underdetermined/joint_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/joint_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

/// With fewer hypotheses than this, some lane needs nearly every one, and skipping does not pay.
constexpr int kFewestToSkip = 256;

/// The joint symbols as a tree with one level for each source. The log-likelihood of a leaf is
/// 2 Re(s^H z) - s^H G s. `Size` is the constellation's, or 0 for any.
template <int Size>
class SymbolTree
{
public:
    HWY_INLINE SymbolTree(const JointProblem& problem, float* scratch)
        : problem_(problem), points_(problem.points.data()), last_(problem.channel.sources - 1),
          skips_(problem.num_hypotheses >= kFewestToSkip), scratch_(scratch)
    {
    }

    /// Returns the best leaf's log-likelihood, and fills in all of `posterior` but its distance.
    /// The posterior is that of the symbols, with their carriers removed.
    HWY_INLINE Real infer(const Pair* z, const Pair* carrier, Posterior& posterior)
    {
        Pair twice[kMaxSources];
        for (int i = 0; i <= last_; ++i) {
            twice[i] = times(times(z[i], conjugate(carrier[i])), all(2.f));
            for (int j = 0; j < i; ++j)
                leak_[j][i] = times(times(carrier[j], conjugate(carrier[i])),
                                    all(-2.f * problem_.gram[i][j]));
            for (int j = 0; j <= i; ++j)
                posterior.second[i][j] = zero_pair();
        }
        float* next = scratch_;
        best_ = last_ ? score(0, twice, all(0.f), next) : score_leaves(twice[0], all(0.f), next);
        next = scratch_;
        posterior.odds = last_ ? weigh(0, posterior.mean, posterior, next)
                               : weigh_leaves(posterior.mean[0], posterior, next);
        const Real share = all(1.f) / posterior.odds;
        for (int i = 0; i <= last_; ++i) {
            posterior.mean[i] = times(posterior.mean[i], share);
            for (int j = 0; j <= i; ++j)
                posterior.second[i][j] = times(posterior.second[i][j], share);
        }
        return best_;
    }

private:
    HWY_INLINE int size() const { return Size ? Size : int(problem_.points.size()); }

    HWY_INLINE Real extended(Real metric, int level, int symbol, const Pair& z) const
    {
        const Pair point = all(points_[symbol]);
        const Real cost = all(std::norm(points_[symbol]) * problem_.gram[level][level].real());
        return hn::MulAdd(point.re, z.re, hn::MulAdd(point.im, z.im, metric - cost));
    }

    /// Stores the best of a node's leaves, then each of them.
    HWY_INLINE Real score_leaves(const Pair& z, Real metric, float*& next) const
    {
        Real leaves[Size ? Size : 1], best = all(-3e38f);
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real leaf = leaves[Size ? symbol : 0] = extended(metric, last_, symbol, z);
            best = hn::Max(best, leaf);
            if (!Size)
                store(leaf, next + (1 + symbol) * kLanes);
        }
        for (int symbol = 0; symbol < Size; ++symbol) // after the loads, which they might alias
            store(leaves[symbol], next + (1 + symbol) * kLanes);
        store(best, next);
        next += (1 + size()) * kLanes;
        return best;
    }

    Real score(int level, const Pair* z, Real metric, float*& next) const
    {
        Real best = all(-3e38f);
        Pair rest[kMaxSources];
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Pair point = all(points_[symbol]);
            const Real longer = extended(metric, level, symbol, z[level]);
            if (level + 1 == last_) {
                Pair cleaned = z[last_];
                add_product(cleaned, leak_[level][last_], point);
                best = hn::Max(best, score_leaves(cleaned, longer, next));
                continue;
            }
            for (int i = level + 1; i <= last_; ++i) {
                rest[i] = z[i];
                add_product(rest[i], leak_[level][i], point);
            }
            best = hn::Max(best, score(level + 1, rest, longer, next));
        }
        return best;
    }

    HWY_INLINE Real weigh_leaves(Pair& sum, Posterior& posterior, float*& next) const
    {
        Real odds = all(0.f), energy = all(0.f);
        Pair symbols = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real leaf = relative_odds(load(next + (1 + symbol) * kLanes) - best_);
            odds = odds + leaf;
            add_product(symbols, all(points_[symbol]), leaf);
            energy = hn::MulAdd(all(std::norm(points_[symbol])), leaf, energy);
        }
        sum = symbols;
        posterior.second[last_][last_].re = posterior.second[last_][last_].re + energy;
        next += (1 + size()) * kLanes;
        return odds;
    }

    /// Returns a node's odds, and in `sums` its symbols from `level` on, weighted by their odds.
    Real weigh(int level, Pair* sums, Posterior& posterior, float*& next) const
    {
        Real odds = all(0.f);
        Pair below[kMaxSources];
        for (int i = level; i <= last_; ++i)
            sums[i] = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            const bool has_leaves = level + 1 == last_;
            if (has_leaves && skips_ && hn::AllFalse(kTag, load(next) - best_ > all(kNegligible))) {
                next += (1 + size()) * kLanes;
                continue;
            }
            const Real branch = has_leaves ? weigh_leaves(below[last_], posterior, next)
                                           : weigh(level + 1, below, posterior, next);
            const Pair point = all(points_[symbol]);
            odds = odds + branch;
            add_product(sums[level], point, branch);
            Real& energy = posterior.second[level][level].re;
            energy = hn::MulAdd(dot(point, point), branch, energy);
            for (int i = level + 1; i <= last_; ++i) {
                sums[i] = plus(sums[i], below[i]);
                add_outer(posterior.second[i][level], below[i], point);
            }
        }
        return odds;
    }

    const JointProblem& problem_;
    const Sample* const points_;
    const int last_;
    const bool skips_;
    float* const scratch_;
    Pair leak_[kMaxSources][kMaxSources]; ///< What a symbol of one source adds to another's z.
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

template <int Size>
void detect(const JointProblem& problem, const Span& span, int first, Outputs out, float* scratch,
            Moments& moments, CarrierErrors& errors)
{
    const int sources = problem.channel.sources;
    SymbolTree<Size> tree(problem, scratch);
    MomentSums sums(span.antennas, sources);
    Posterior posterior;
    Pair x[kMaxAntennas], z[kMaxSources], carrier[kMaxSources], turn[kMaxSources];
    Real slopes[kMaxSources], phase[kMaxSources], frequency[kMaxSources];
    start_carriers(problem, carrier, turn);
    for (int i = 0; i < sources; ++i)
        phase[i] = frequency[i] = all(0.f);

    for (int at = 0; at < span.count; at += kLanes) {
        if (at + kLanes > first) {
            const Mask usable = load_antennas(span, at, problem.channel.gains, x);
            const Real energy = match(problem.channel, span.antennas, x, z);
            posterior.distance = energy - tree.infer(z, carrier, posterior);
            for (int i = 0; out && i < sources; ++i)
                store(times(posterior.mean[i], hn::IfThenElseZero(usable, all(1.f))), out[i] + at);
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

void detect_any(const JointProblem& problem, const Span& span, int first, Outputs out,
                float* scratch, Moments& moments, CarrierErrors& errors)
{
    const auto sized = problem.points.size() == 4 ? detect<4> : detect<0>;
    sized(problem, span, first, out, scratch, moments, errors);
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(detect_any);

void detect_jointly(const JointProblem& problem, const Span& span, int first, Outputs out,
                    float* scratch, Moments& moments, CarrierErrors& errors)
{
    HWY_DYNAMIC_DISPATCH(detect_any)(problem, span, first, out, scratch, moments, errors);
}
} // namespace amlss::underdetermined
#endif
