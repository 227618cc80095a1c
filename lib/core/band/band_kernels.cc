#include "core/band/band_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/band/band_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{

template <typename Vector>
HWY_INLINE Vector if_below(Vector value, float most)
{
    return hn::IfThenElseZero(hn::Lt(hn::Abs(value), hn::Set(hn::DFromV<Vector>(), most)), value);
}

float taper_lanes(const Sample* in, const float* gains, int count, Sample* out)
{
    constexpr float kLargest = 1e30f;
    Real peak = all(0.f);
    const auto whole = count / kLanes * kLanes;
    for (int at = 0; at < whole; at += kLanes) {
        const Pair x = load(in + at);
        const Pair y =
            times({if_below(x.re, kLargest), if_below(x.im, kLargest)}, load(gains + at));
        peak = hn::Max(peak, hn::Max(hn::Abs(y.re), hn::Abs(y.im)));
        store(y, out + at);
    }
    float largest = hn::GetLane(hn::MaxOfLanes(kTag, peak));
    for (int at = 2 * whole; at < 2 * count; ++at) {
        const float x = reinterpret_cast<const float*>(in)[at];
        const float y = std::abs(x) < kLargest ? x * gains[at / 2] : 0;
        reinterpret_cast<float*>(out)[at] = y;
        largest = HWY_MAX(largest, std::abs(y));
    }
    return largest;
}

void power_lanes(const Sample* in, float scale, int count, float* powers)
{
    int at = 0;
    for (; at + kLanes <= count; at += kLanes)
        store(load(powers + at) + power(times(load(in + at), all(scale))), powers + at);
    for (; at < count; ++at)
        powers[at] += std::norm(scale * in[at]);
}

void scaled_lanes(const Sample* in, Sample gain, int count, Sample* sum)
{
    int at = 0;
    for (; at + kLanes <= count; at += kLanes)
        store(plus(load(sum + at), times(load(in + at), all(gain))), sum + at);
    for (; at < count; ++at)
        sum[at] += gain * in[at];
}

template <typename D>
HWY_INLINE void limit_vector(D d, float* parts)
{
    const auto most = hn::Set(d, kOutputLimit);
    hn::StoreU(hn::Min(hn::Max(if_below(hn::LoadU(d, parts), HUGE_VALF), hn::Neg(most)), most), d,
               parts);
}

void limit_lanes(Sample* samples, int count)
{
    float* const parts = reinterpret_cast<float*>(samples);
    int at = 0;
    for (; at + kLanes <= 2 * count; at += kLanes)
        limit_vector(kTag, parts + at);
    for (; at < 2 * count; at += 2)
        limit_vector(hn::CappedTag<float, 2>(), parts + at);
}

} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(taper_lanes);
HWY_EXPORT(power_lanes);
HWY_EXPORT(scaled_lanes);
HWY_EXPORT(limit_lanes);

float wideband::apply_taper(const Sample* in, const float* gains, int count, Sample* out)
{
    return HWY_DYNAMIC_DISPATCH(taper_lanes)(in, gains, count, out);
}

void wideband::add_powers(const Sample* in, float scale, int count, float* powers)
{
    HWY_DYNAMIC_DISPATCH(power_lanes)(in, scale, count, powers);
}

void wideband::add_scaled(const Sample* in, Sample gain, int count, Sample* sum)
{
    HWY_DYNAMIC_DISPATCH(scaled_lanes)(in, gain, count, sum);
}

void wideband::limit(Sample* samples, int count)
{
    HWY_DYNAMIC_DISPATCH(limit_lanes)(samples, count);
}

} // namespace amlss
#endif
