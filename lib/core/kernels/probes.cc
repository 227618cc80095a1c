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

/// The two beams' samples, vector by vector.
HWY_INLINE void form_beams(const Sample* weights, const Probes& probes, Real (*samples)[2])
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
        for (int u = 0; u < kUnroll; ++u)
            for (int row = 0; row < 2; ++row)
                samples[vector + u][row] = if_finite(beams[u][row].sum());
    }
}

/// Stores the total of the even lanes, and then that of the odd.
template <typename D>
HWY_INLINE void store_pair_totals(D d, hn::Vec<D> lanes, float* totals)
{
    if constexpr (hn::MaxLanes(D()) == 2)
        hn::StoreU(lanes, d, totals);
    else {
        const hn::Half<D> half;
        store_pair_totals(half, hn::LowerHalf(half, lanes) + hn::UpperHalf(half, lanes), totals);
    }
}

void Probe(const Sample* weights, const Probes& probes, BeamPair& pair, float most,
           bool is_reference, Sample* reference, float* distances)
{
    const Real centre = hn::OddEven(all(pair.centres[1]), all(pair.centres[0]));
    Real samples[kMostProbes * kVectors][2];
    form_beams(weights, probes, samples);
    float* const parts = reinterpret_cast<float*>(reference);
    Real products[2][2];
    for (int row = 0; row < 2; ++row)
        for (int turn = 0; turn < 2; ++turn)
            products[row][turn] = load(pair.products[row][turn]);
    for (int probe = 0; probe < probes.count; ++probe) {
        Real sum = all(0.f);
        for (int v = 0, at = probe * kVectors; v < kVectors; ++v, ++at) {
            // The first beam's powers go in the even lanes, and the second's in the odd.
            const Real a = samples[at][0], b = samples[at][1];
            const Real one = hn::OddEven(b, a), other = hn::Reverse2(kTag, hn::OddEven(a, b));
            const Real powers = hn::MulAdd(one, one, other * other);
            sum = sum + hn::Min(hn::AbsDiff(powers, centre), all(most));
            if (is_reference)
                store(a, parts + at * kLanes);
            const Real plain = load(parts + at * kLanes), swapped = hn::Reverse2(kTag, plain);
            for (int row = 0; row < 2; ++row)
                for (int turn = 0; turn < 2; ++turn)
                    products[row][turn] =
                        hn::MulAdd(samples[at][row], turn ? swapped : plain, products[row][turn]);
        }
        store_pair_totals(kTag, sum * all(1.f / kProbeLength), distances + 2 * probe);
    }
    for (int row = 0; row < 2; ++row)
        for (int turn = 0; turn < 2; ++turn)
            store(products[row][turn], pair.products[row][turn]);
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Probe);

void probe(const Sample* weights, const Probes& probes, BeamPair& pair, float most,
           bool is_reference, Sample* reference, float* distances)
{
    HWY_DYNAMIC_DISPATCH(Probe)(weights, probes, pair, most, is_reference, reference, distances);
}
} // namespace amlss::kernels
#endif
