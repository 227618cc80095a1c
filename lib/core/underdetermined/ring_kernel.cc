#include "core/underdetermined/ring_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/underdetermined/ring_kernel.cc"
#include <hwy/foreach_target.h>
#include "core/underdetermined/lanes-inl.h"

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
    const Real power = dot(value, value) + all(1e-20f);
    const Real rough = hn::ApproximateReciprocalSqrt(power);
    const Real inverse = rough * hn::NegMulAdd(all(0.5f) * power, rough * rough, all(1.5f));
    return {power * inverse, times(value, inverse)};
}

/// Stores each path's log-weight and sources, and returns the best log-weight.
template <int Levels>
HWY_INLINE Real walk_paths(const RingProblem& problem, int levels, const Pair* b, float* next)
{
    const Polar top = to_polar(b[levels - 1]);
    Real best = all(-3e38f);
    for (int path = 0; path < problem.num_paths; ++path) {
        Pair s[Levels ? Levels : kMostSources];
        Real metric = all(problem.log_weights[path]);
        for (int level = levels - 1; level >= 0; --level) {
            Pair rest = b[level];
            for (int placed = level + 1; placed < levels; ++placed)
                add_product(rest, all(-problem.upper[level][placed]), s[placed]);
            const Polar seen = level == levels - 1 ? top : to_polar(rest);
            const Sample offset = problem.offsets[path * levels + level];
            const float radius = problem.upper[level][level].real();
            const Real radial = seen.size - all(radius);
            metric = hn::NegMulAdd(radial, radial, metric);
            metric = hn::NegMulAdd(seen.size, all(2 * radius * (1 - offset.real())), metric);
            s[level] = times(seen.direction, all(offset));
        }
        best = hn::Max(best, metric);
        store(metric, next);
        next += kLanes;
        for (int level = 0; level < levels; ++level, next += 2 * kLanes) {
            store(s[level].re, next);
            store(s[level].im, next + kLanes);
        }
    }
    return best;
}

template <int Levels>
HWY_INLINE void weigh_paths(const RingProblem& problem, int levels, Real best, const float* next,
                            Posterior& posterior)
{
    constexpr int kRoom = Levels ? Levels : kMostSources;
    Pair mean[kRoom], second[kRoom][kRoom], s[kRoom];
    Real odds = all(0.f);
    for (int i = 0; i < levels; ++i) {
        mean[i] = zero_pair();
        for (int j = 0; j < i; ++j)
            second[i][j] = zero_pair();
    }
    for (int path = 0; path < problem.num_paths; ++path, next += (1 + 2 * levels) * kLanes) {
        const Real weight = relative_odds(load(next) - best);
        odds = odds + weight;
        for (int i = 0; i < levels; ++i) {
            s[i] = {load(next + (1 + 2 * i) * kLanes), load(next + (2 + 2 * i) * kLanes)};
            const Pair weighted = times(s[i], weight);
            mean[i] = plus(mean[i], weighted);
            for (int j = 0; j < i; ++j)
                add_outer(second[i][j], weighted, s[j]);
        }
    }
    posterior.odds = odds;
    const Real share = all(1.f) / odds;
    for (int i = 0; i < levels; ++i) {
        const int row = problem.source_at[i];
        posterior.mean[row] = times(mean[i], share);
        posterior.second[row][row] = all(Sample(1));
        for (int j = 0; j < i; ++j) {
            const int column = problem.source_at[j];
            posterior.second[row][column] = times(second[i][j], share);
            posterior.second[column][row] = conjugate(posterior.second[row][column]);
        }
    }
}

/// `Levels` is the number of sources, or 0 for any.
template <int Levels>
void infer(const RingProblem& problem, const Span& span, Inputs pull, Outputs out, float* scratch,
           Moments& moments)
{
    const int levels = Levels ? Levels : problem.channel.sources;
    MomentSums sums(span.antennas, levels);
    Posterior posterior;
    Pair x[kMostAntennas], b[kMostSources];
    for (int at = 0; at < span.count; at += kLanes) {
        const Mask usable = load_antennas(span, at, problem.channel.gains, x);
        Real unexplained = match(problem.channel, span.antennas, x, b) - all(float(levels));
        for (int level = 0; level < levels; ++level) {
            unexplained = unexplained - dot(b[level], b[level]);
            for (int i = 0; pull && i < levels; ++i)
                add_product(b[level], all(problem.from_pull[level][i]), load(pull[i] + at));
        }
        const Real best = walk_paths<Levels>(problem, levels, b, scratch);
        weigh_paths<Levels>(problem, levels, best, scratch, posterior);
        posterior.distance = pull ? all(0.f) : unexplained - best;
        for (int i = 0; out && i < levels; ++i)
            store(times(posterior.mean[i], hn::IfThenElseZero(usable, all(1.f))), out[i] + at);
        sums.add(usable, x, posterior);
    }
    sums.reduce(moments);
}

} // namespace

void infer_any(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
               float* scratch, Moments& moments)
{
    const int sources = problem.channel.sources;
    const auto sized = sources == 3 ? infer<3> : sources == 4 ? infer<4> : infer<0>;
    sized(problem, span, pull, out, scratch, moments);
}

Sample correlate_lanes(const Sample* s, int count, int lag)
{
    Pair sum = zero_pair();
    for (int at = 0; at < count; at += kLanes) {
        const Real inside = hn::IfThenElseZero(hn::FirstN(kTag, size_t(count - at)), all(1.f));
        add_outer(sum, load(s + at + lag), times(load(s + at), inside));
    }
    return total(sum);
}

void filter_lanes(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out)
{
    for (int at = 0; at < count; at += kLanes) {
        Pair sum = zero_pair();
        for (int tap = 0; tap < num_taps; ++tap)
            add_product(sum, all(taps[tap]), load(s + at + tap));
        store(sum, out + at);
    }
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::underdetermined
{
HWY_EXPORT(infer_any);
HWY_EXPORT(correlate_lanes);
HWY_EXPORT(filter_lanes);

void infer_on_rings(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
                    float* scratch, Moments& moments)
{
    HWY_DYNAMIC_DISPATCH(infer_any)(problem, span, pull, out, scratch, moments);
}

Sample correlate(const Sample* s, int count, int lag)
{
    return HWY_DYNAMIC_DISPATCH(correlate_lanes)(s, count, lag);
}

void filter(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out)
{
    HWY_DYNAMIC_DISPATCH(filter_lanes)(s, count, taps, num_taps, out);
}
} // namespace amlss::underdetermined
#endif
