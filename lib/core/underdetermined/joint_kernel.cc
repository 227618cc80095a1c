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
          skips_(problem.num_hypotheses >= kFewestToSkip), scratch_(scratch),
          energies_(scratch + 2 * problem.num_hypotheses * kMaxLanes - (last_ + 2) * size()),
          costs_(energies_ + size())
    {
        for (int symbol = 0; symbol < size(); ++symbol) {
            energies_[symbol] = std::norm(points_[symbol]);
            for (int level = 0; level <= last_; ++level)
                costs_[level * size() + symbol] =
                    energies_[symbol] * problem.gram[level][level].real();
        }
    }

    /// Returns the best leaf's log-likelihood, and fills in all of `posterior` but its distance.
    /// The posterior is that of the symbols, with their carriers removed.
    HWY_INLINE Real infer(const Pair* z, const Pair* carrier, Posterior& posterior)
    {
        Pair twice[kMostSources];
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
                               : weigh_leaves(next, posterior.mean[0], posterior.second[0][0].re);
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
        const Real cost = all(costs_[level * size() + symbol]);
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

    /// The last level but one, where most of the tree's nodes lie.
    HWY_INLINE Real score_twigs(const Pair* z, Real metric, float*& cursor) const
    {
        const int level = last_ - 1;
        const Pair own = z[level], last = z[last_], leak = leak_[level][last_];
        float* next = cursor;
        Real best = all(-3e38f);
        for (int symbol = 0; symbol < size(); ++symbol) {
            Pair cleaned = last;
            add_product(cleaned, leak, all(points_[symbol]));
            best = hn::Max(best, score_leaves(cleaned, extended(metric, level, symbol, own), next));
        }
        cursor = next;
        return best;
    }

    Real score(int level, const Pair* z, Real metric, float*& next) const
    {
        if (level + 1 == last_)
            return score_twigs(z, metric, next);
        Real best = all(-3e38f);
        Pair rest[kMostSources];
        for (int symbol = 0; symbol < size(); ++symbol) {
            for (int i = level + 1; i <= last_; ++i) {
                rest[i] = z[i];
                add_product(rest[i], leak_[level][i], all(points_[symbol]));
            }
            best = hn::Max(best,
                           score(level + 1, rest, extended(metric, level, symbol, z[level]), next));
        }
        return best;
    }

    HWY_INLINE Real weigh_leaves(const float* leaves, Pair& sum, Real& energy) const
    {
        Real odds = all(0.f);
        sum = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real leaf = relative_odds(load(leaves + (1 + symbol) * kLanes) - best_);
            odds = odds + leaf;
            add_product(sum, all(points_[symbol]), leaf);
            energy = hn::MulAdd(all(energies_[symbol]), leaf, energy);
        }
        return odds;
    }

    HWY_INLINE Real weigh_twigs(Pair* sums, Posterior& posterior, float*& cursor) const
    {
        const int level = last_ - 1;
        Real odds = all(0.f), own_energy = all(0.f), last_energy = all(0.f);
        Pair own = zero_pair(), last = zero_pair(), cross = zero_pair(), below;
        float* next = cursor;
        for (int symbol = 0; symbol < size(); ++symbol, next += (1 + size()) * kLanes) {
            if (skips_ && hn::AllFalse(kTag, load(next) - best_ > all(kNegligible)))
                continue;
            const Real branch = weigh_leaves(next, below, last_energy);
            odds = odds + branch;
            add_product(own, all(points_[symbol]), branch);
            own_energy = hn::MulAdd(all(energies_[symbol]), branch, own_energy);
            last = plus(last, below);
            add_outer(cross, below, all(points_[symbol]));
        }
        cursor = next;
        sums[level] = own;
        sums[last_] = last;
        posterior.second[level][level].re = posterior.second[level][level].re + own_energy;
        posterior.second[last_][last_].re = posterior.second[last_][last_].re + last_energy;
        posterior.second[last_][level] = plus(posterior.second[last_][level], cross);
        return odds;
    }

    /// Returns a node's odds, and in `sums` its symbols from `level` on, weighted by their odds.
    Real weigh(int level, Pair* sums, Posterior& posterior, float*& next) const
    {
        if (level + 1 == last_)
            return weigh_twigs(sums, posterior, next);
        Real odds = all(0.f);
        Pair below[kMostSources];
        for (int i = level; i <= last_; ++i)
            sums[i] = zero_pair();
        for (int symbol = 0; symbol < size(); ++symbol) {
            const Real branch = weigh(level + 1, below, posterior, next);
            const Pair point = all(points_[symbol]);
            odds = odds + branch;
            add_product(sums[level], point, branch);
            Real& energy = posterior.second[level][level].re;
            energy = hn::MulAdd(all(energies_[symbol]), branch, energy);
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
    float *const energies_,
        *const costs_; ///< |s|^2 and G_ii |s|^2, beyond the leaves in the scratch.
    Pair leak_[kMostSources][kMostSources]; ///< What a symbol of one source adds to another's z.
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
