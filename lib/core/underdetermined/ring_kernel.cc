#include "core/underdetermined/ring_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/ring_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/moments-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
namespace
{

struct Polar {
    Real size;
    Pair direction;
};

HWY_INLINE Polar to_polar(const Pair& value)
{
    const Real squared =
        hn::MulAdd(value.re, value.re, hn::MulAdd(value.im, value.im, all(kLeastFloat)));
    const Real rough = hn::ApproximateReciprocalSqrt(squared);
    const Real inverse = rough * hn::NegMulAdd(all(0.5f) * squared, rough * rough, all(1.5f));
    return {squared * inverse, times(value, inverse)};
}

/// The paths for one vector of samples. All is turned so that the last level's likeliest phase is
/// zero, which makes that level the same in every lane. `Levels` is their number, or 0 for any.
template <int Levels>
class RingPaths
{
public:
    HWY_INLINE RingPaths(const RingProblem& problem, float* scratch)
        : problem_(problem), scratch_(scratch)
    {
    }

    HWY_INLINE int levels() const { return Levels ? Levels : problem_.channel.sources; }

    /// Stores each path's log-weight and sources, and returns the best log-weight.
    HWY_INLINE Real walk(const Pair* b)
    {
        const Polar top = to_polar(b[last()]);
        turn_ = top.direction;
        Pair turned[kRoom], minus_upper[kRoom][kRoom], s[kRoom];
        Real radius[kRoom];
        for (int level = 0; level <= last(); ++level) {
            turned[level] = times(b[level], conjugate(turn_));
            radius[level] = all(problem_.upper[level][level].real());
            for (int placed = level + 1; placed < last(); ++placed)
                minus_upper[level][placed] = all(-problem_.upper[level][placed]);
        }
        const RingProblem::Step* steps = problem_.steps.data();
        const float* const log_weights = problem_.log_weights.data();
        float* next = scratch_;
        Real best = all(kImpossible);
        for (int path = 0, end = problem_.num_paths; path < end; ++path, steps += levels()) {
            Real metric = hn::NegMulAdd(top.size, all(steps[last()].slack), all(log_weights[path]));
            for (int level = last() - 1; level >= 0; --level) {
                const RingProblem::Step& step = steps[level];
                Pair rest = plus(turned[level], all(step.leak));
                for (int placed = level + 1; placed < last(); ++placed)
                    add_product(rest, minus_upper[level][placed], s[placed]);
                const Polar seen = to_polar(rest);
                const Real radial = seen.size - radius[level];
                metric = hn::NegMulAdd(radial, radial, metric);
                metric = hn::NegMulAdd(seen.size, all(step.slack), metric);
                s[level] = level ? times(seen.direction, all(step.offset))
                                 : times(seen.direction, all(step.offset.real()));
            }
            best = hn::Max(best, metric);
            store(metric, next);
            next += kLanes;
            for (int level = 0; level < last(); ++level, next += 2 * kLanes) {
                store(s[level].re, next);
                store(s[level].im, next + kLanes);
            }
        }
        best_ = best;
        const Real radial = top.size - radius[last()];
        return hn::NegMulAdd(radial, radial, best);
    }

    /// Fills in the posterior's odds and means, and its second moments if they are wanted.
    template <bool WithSecond>
    HWY_INLINE void weigh(Posterior& posterior) const
    {
        Pair mean[kRoom], second[kRoom][kRoom], s[kRoom];
        Real odds = all(0.f);
        for (int i = 0; i <= last(); ++i) {
            mean[i] = zero_pair();
            for (int j = 0; j < i; ++j)
                second[i][j] = zero_pair();
        }
        const float* next = scratch_;
        for (int path = 0; path < problem_.num_paths; ++path) {
            const Real weight = relative_odds(load(next) - best_);
            next += kLanes;
            odds = odds + weight;
            for (int i = 0; i < last(); ++i, next += 2 * kLanes)
                s[i] = {load(next), load(next + kLanes)};
            s[last()] = all(problem_.steps[path * levels() + last()].offset);
            for (int i = 0; i <= last(); ++i) {
                add_product(mean[i], s[i], weight);
                for (int j = 0; WithSecond && j < i; ++j)
                    add_outer(second[i][j], times(s[i], weight), s[j]);
            }
        }
        posterior.odds = odds;
        const Real share = all(1.f) / odds;
        for (int i = 0; i <= last(); ++i) {
            const int row = problem_.source_at[i];
            posterior.mean[row] = times(mean[i], times(turn_, share));
            posterior.second[row][row] = all(Sample(1));
            for (int j = 0; WithSecond && j < i; ++j) {
                const int column = problem_.source_at[j];
                posterior.second[row][column] = times(second[i][j], share);
                posterior.second[column][row] = conjugate(posterior.second[row][column]);
            }
        }
    }

private:
    static constexpr int kRoom = Levels ? Levels : kMostSources;

    HWY_INLINE int last() const { return levels() - 1; }

    const RingProblem& problem_;
    float* const scratch_;
    Pair turn_;
    Real best_;
};

template <int Levels>
void infer(const RingProblem& problem, const Span& span, Outputs out, float* scratch,
           Moments& moments)
{
    RingPaths<Levels> paths(problem, scratch);
    const int levels = paths.levels();
    MomentSums sums(span.antennas, levels);
    Posterior posterior;
    Pair x[kMostAntennas], b[kMostSources];
    for (int at = 0; at < span.count; at += kLanes) {
        const Mask usable = load_antennas(span, at, problem.channel.gains, x);
        Real unexplained = match(problem.channel, span.antennas, x, b) - all(float(levels));
        for (int level = 0; level < levels; ++level)
            unexplained = unexplained - power(b[level]);
        posterior.distance = unexplained - paths.walk(b);
        paths.template weigh<true>(posterior);
        if (out)
            store_means(posterior, levels, usable, out, at);
        sums.add(usable, x, posterior);
    }
    sums.reduce(moments);
}

template <int Levels>
void estimate(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
              float* scratch)
{
    RingPaths<Levels> paths(problem, scratch);
    const int levels = paths.levels();
    Posterior posterior;
    Pair x[kMostAntennas], b[kMostSources];
    for (int at = 0; at < span.count; at += kLanes) {
        const Mask usable = load_antennas(span, at, problem.channel.gains, x);
        match(problem.channel, span.antennas, x, b);
        for (int i = 0; i < levels; ++i) {
            const Pair own = load(pull[i] + at);
            for (int level = 0; level < levels; ++level)
                add_product(b[level], all(problem.from_pull[level][i]), own);
        }
        paths.walk(b);
        paths.template weigh<false>(posterior);
        store_means(posterior, levels, usable, out, at);
    }
}

} // namespace

void infer_on_rings_lanes(const RingProblem& problem, const Span& span, Outputs out, float* scratch,
                          Moments& moments)
{
    const int sources = problem.channel.sources;
    const auto sized = sources == 3 ? infer<3> : sources == 4 ? infer<4> : infer<0>;
    sized(problem, span, out, scratch, moments);
}

void estimate_on_rings_lanes(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
                             float* scratch)
{
    const int sources = problem.channel.sources;
    const auto sized = sources == 3 ? estimate<3> : sources == 4 ? estimate<4> : estimate<0>;
    sized(problem, span, pull, out, scratch);
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(infer_on_rings_lanes);
HWY_EXPORT(estimate_on_rings_lanes);

void infer_on_rings(const RingProblem& problem, const Span& span, Outputs out, float* scratch,
                    Moments& moments)
{
    HWY_DYNAMIC_DISPATCH(infer_on_rings_lanes)(problem, span, out, scratch, moments);
}

void estimate_on_rings(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
                       float* scratch)
{
    HWY_DYNAMIC_DISPATCH(estimate_on_rings_lanes)(problem, span, pull, out, scratch);
}
} // namespace amlss::underdetermined
#endif
