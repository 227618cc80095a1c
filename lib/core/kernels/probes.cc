#include "core/kernels/probes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/probes.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/beam-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

constexpr int kVectors = 2 * kProbeLength / kLanes;

/// The shares that a probe has in the running means.
constexpr float kQuick = 1.f / 4, kSlow = 1.f / 128;

/// Vectors summed together, which hides the latency, and probes whose powers are kept at a time.
constexpr int kUnroll = kLanes == 16 ? 4 : 2, kBatch = 16;

/// For `count` probes from `first` on: the first beam's powers in the even lanes, and the second's
/// in the odd.
HWY_INLINE void pair_powers(const Sample* weights, const Probes& probes, int first, int count,
                            Real* powers)
{
    const Sample* rows[2] = {weights, weights + probes.num_inputs + 1};
    for (int vector = 0; vector < count * kVectors; vector += kUnroll) {
        Beam<Tag> beams[kUnroll][2];
        size_t at[kUnroll];
        for (int u = 0; u < kUnroll; ++u) {
            const int probe = first + HWY_MIN((vector + u) / kVectors, count - 1);
            at[u] = probes.first + probe * probes.interval + (vector + u) % kVectors * kLanes / 2;
            for (int row = 0; row < 2; ++row)
                beams[u][row].start(rows[row][0]);
        }
        int k = 0;
        do {
            for (int u = 0; u < kUnroll; ++u) {
                const Real x = if_finite(load(parts(probes.in[k] + at[u])));
                for (int row = 0; row < 2; ++row)
                    beams[u][row].add(rows[row][k + 1], x);
            }
        } while (++k < probes.num_inputs);
        for (int u = 0; u < kUnroll; ++u) {
            const Real a = beams[u][0].sum(), b = beams[u][1].sum();
            const Real one = hn::OddEven(b, a), other = hn::Reverse2(kTag, hn::OddEven(a, b));
            powers[vector + u] = if_finite(hn::MulAdd(one, one, other * other));
        }
    }
}

HWY_INLINE Real follow(float* means, Real value, float share)
{
    const Real mean = hn::MulAdd(load(means), all(1 - share), value * all(share));
    store(mean, means);
    return mean;
}

HWY_INLINE Mask outside(Real value, const float* low, const float* high)
{
    return hn::Or(hn::Lt(value, load(low)), hn::Gt(value, load(high)));
}

HWY_INLINE bool is_alarming(const Mask (&strays)[kVectors], const Mask (&stray_means)[kVectors],
                            Mask among)
{
    size_t samples = 0, means = 0;
    for (int v = 0; v < kVectors; ++v) {
        samples += hn::CountTrue(kTag, hn::And(strays[v], among));
        means += hn::CountTrue(kTag, hn::And(stray_means[v], among));
    }
    return 2 * samples >= kProbeLength || 4 * means >= 3 * kProbeLength;
}

/// Takes in one probe's powers, and returns the beam that raises an alarm, or -1.
HWY_INLINE int test_probe(const Real* powers, BeamPair& pair)
{
    Mask strays[kVectors], stray_means[kVectors];
    for (int v = 0, at = 0; v < kVectors; ++v, at += kLanes) {
        const Real distance =
            hn::AbsDiff(hn::Min(powers[v], load(pair.each_high + at)), load(pair.centre + at));
        const Real quick = follow(pair.means + at, distance, kQuick);
        const Real slow = follow(pair.slow_means + at, distance, kSlow);
        strays[v] = outside(powers[v], pair.each_low + at, pair.each_high + at);
        stray_means[v] = hn::Or(outside(quick, pair.mean_low + at, pair.mean_high + at),
                                hn::Gt(slow, load(pair.slow_limit + at)));
    }
    if (HWY_LIKELY(!is_alarming(strays, stray_means, hn::FirstN(kTag, kLanes))))
        return -1;
    const Mask odd = hn::Gt(hn::OddEven(all(1.f), all(0.f)), all(0.f));
    return is_alarming(strays, stray_means, hn::Not(odd)) ? 0
           : is_alarming(strays, stray_means, odd)        ? 1
                                                          : -1;
}

Alarm FirstAlarm(const Sample* weights, const Probes& probes, BeamPair& HWY_RESTRICT pair)
{
    Real powers[kBatch * kVectors];
    for (int first = 0; first < probes.count; first += kBatch) {
        const int count = HWY_MIN(kBatch, probes.count - first);
        pair_powers(weights, probes, first, count, powers);
        for (int probe = 0; probe < count; ++probe)
            if (const int beam = test_probe(powers + probe * kVectors, pair); beam >= 0)
                return {first + probe, beam};
    }
    return {probes.count, 0};
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(FirstAlarm);

void BeamPair::expect(int beam, const Expectation& expected)
{
    for (int lane = beam; lane < 2 * kProbeLength; lane += 2) {
        each_low[lane] = expected.each.low;
        each_high[lane] = expected.each.high;
        mean_low[lane] = expected.mean.low;
        mean_high[lane] = expected.mean.high;
        slow_limit[lane] = expected.slow_limit;
        centre[lane] = expected.centre;
        means[lane] = slow_means[lane] = expected.usual;
    }
}

Alarm first_alarm(const Sample* weights, const Probes& probes, BeamPair& pair)
{
    return HWY_DYNAMIC_DISPATCH(FirstAlarm)(weights, probes, pair);
}
} // namespace amlss::kernels
#endif
