#include "core/align/spectrum_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/align/spectrum_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::alignment::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;

HWY_INLINE Real larger_part(const Pair& value)
{
    return hn::Max(hn::Abs(value.re), hn::Abs(value.im));
}

Sample Clip(Sample* samples, Sample centre, float limit, size_t count)
{
    Pair sum = zero_pair();
    for (size_t t = 0; t < count; t += kLanes) {
        const Pair raw = load(samples + t);
        const Pair centred = only_where(larger_part(raw) > all(0.f), minus(raw, all(centre)));
        const Pair clipped = times(centred, all(1.f) / hn::Max(all(limit), larger_part(centred)));
        store(clipped, samples + t);
        sum = plus(sum, clipped);
    }
    return total(sum);
}

float Weigh(Sample* samples, Sample offset, const float* weights, size_t count)
{
    Real energy = all(0.f);
    for (size_t t = 0; t < count; t += kLanes) {
        const Pair weighed = times(minus(load(samples + t), all(offset)), load(weights + t));
        store(weighed, samples + t);
        energy = energy + power(weighed);
    }
    return total(energy);
}

float MultiplyConjugate(const Sample* a, const Sample* b, Sample* out, size_t count)
{
    Real energy = all(0.f);
    for (size_t t = 0; t < count; t += kLanes) {
        const Pair product = times(load(a + t), conjugate(load(b + t)));
        store(product, out + t);
        energy = energy + power(product);
    }
    return total(energy);
}

void AddPower(const Sample* samples, float gain, float* sums, size_t count)
{
    for (size_t t = 0; t < count; t += kLanes)
        store(hn::MulAdd(power(load(samples + t)), all(gain), load(sums + t)), sums + t);
}

void Covariance(const Sample* x, int channels, size_t stride, size_t count, Complex* sums)
{
    constexpr size_t kRun = 8; // vectors of each channel, parted once for all its pairs
    Pair parted[kMaxAntennas][kRun];
    for (int j = 0; j < channels; ++j)
        for (int i = j; i < channels; ++i)
            sums[i + j * channels] = 0;
    for (size_t first = 0; first < count; first += kRun * kLanes) {
        const size_t vectors = HWY_MIN(kRun, (count - first + kLanes - 1) / kLanes);
        for (int i = 0; i < channels; ++i)
            for (size_t k = 0, t = first; k < vectors; ++k, t += kLanes)
                parted[i][k] = only_where(hn::FirstN(kTag, HWY_MIN(count - t, size_t(kLanes))),
                                          load(x + i * stride + t));
        for (int j = 0; j < channels; ++j)
            for (int i = j; i < channels; ++i) {
                Pair sum = zero_pair();
                for (size_t k = 0; k < vectors; ++k)
                    add_outer(sum, parted[i][k], parted[j][k]);
                sums[i + j * channels] += total(sum);
            }
    }
}

} // namespace amlss::alignment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::alignment
{
HWY_EXPORT(Clip);
HWY_EXPORT(Weigh);
HWY_EXPORT(MultiplyConjugate);
HWY_EXPORT(AddPower);
HWY_EXPORT(Covariance);

Sample clip(Sample* samples, Sample centre, float limit, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(Clip)(samples, centre, limit, count);
}

float weigh(Sample* samples, Sample offset, const float* weights, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(Weigh)(samples, offset, weights, count);
}

float multiply_conjugate(const Sample* a, const Sample* b, Sample* out, size_t count)
{
    return HWY_DYNAMIC_DISPATCH(MultiplyConjugate)(a, b, out, count);
}

void add_power(const Sample* samples, float gain, float* sums, size_t count)
{
    HWY_DYNAMIC_DISPATCH(AddPower)(samples, gain, sums, count);
}

void covariance(const Sample* x, int channels, size_t stride, size_t count, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(Covariance)(x, channels, stride, count, sums);
}
} // namespace amlss::alignment
#endif
