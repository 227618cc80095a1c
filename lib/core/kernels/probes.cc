#include "core/kernels/probes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/probes.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/beam-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

constexpr int kVectors = 2 * kProbeLength / kLanes;

/// Vectors summed together, which hides the latency.
constexpr int kUnroll = kLanes == 16 ? 4 : 2;

/// The first beam's powers in the even lanes, and the second's
/// in the odd.
HWY_INLINE void pair_powers(const Sample* weights, const Probes& probes, Real* powers)
{
    const int count = probes.count;
    const Sample* rows[2] = {weights, weights + probes.num_inputs + 1};
    for (int vector = 0; vector < count * kVectors; vector += kUnroll) {
        Beam<Tag> beams[kUnroll][2];
        size_t at[kUnroll];
        for (int u = 0; u < kUnroll; ++u) {
            const int probe = HWY_MIN((vector + u) / kVectors, count - 1);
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

void ProbeDistances(const Sample* weights, const Probes& probes, const float* centres, float most,
                    float* distances)
{
    const Real centre = hn::OddEven(all(centres[1]), all(centres[0]));
    Real powers[kMostProbes * kVectors];
    pair_powers(weights, probes, powers);
    for (int probe = 0; probe < probes.count; ++probe) {
        Real sum = all(0.f);
        for (int v = 0; v < kVectors; ++v)
            sum = sum + hn::Min(hn::AbsDiff(powers[probe * kVectors + v], centre), all(most));
        *distances++ = total(hn::OddEven(all(0.f), sum)) / kProbeLength;
        *distances++ = total(hn::OddEven(sum, all(0.f))) / kProbeLength;
    }
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(ProbeDistances);

void probe_distances(const Sample* weights, const Probes& probes, const float* centres, float most,
                     float* distances)
{
    HWY_DYNAMIC_DISPATCH(ProbeDistances)(weights, probes, centres, most, distances);
}
} // namespace amlss::kernels
#endif
