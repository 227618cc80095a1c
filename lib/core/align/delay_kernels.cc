#include "core/align/delay_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/align/delay_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> d;
constexpr size_t kLanes = hn::MaxLanes(d);

constexpr float kLargestPart = 1e18f; // its square is still a float

void copy_finite(const float* in, float* out, size_t size)
{
    size_t at = 0;
    for (; at + kLanes <= size; at += kLanes) {
        const auto parts = hn::LoadU(d, in + at);
        const auto sound = hn::Lt(hn::Abs(parts), hn::Set(d, kLargestPart));
        hn::StoreU(hn::IfThenElseZero(sound, parts), d, out + at);
    }
    for (; at < size; ++at)
        out[at] = std::abs(in[at]) < kLargestPart ? in[at] : 0;
}

void filter(const float* in, const float* taps, size_t num_taps, float* out, size_t size)
{
    constexpr size_t kSums = 4, kStep = kSums * kLanes; // independent sums hide the latency
    for (size_t at = 0; at < size; at += kStep) {
        hn::Vec<decltype(d)> sums[kSums] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
        for (size_t tap = 0; tap < num_taps; ++tap)
            for (size_t k = 0; k < kSums; ++k)
                sums[k] = hn::MulAdd(hn::Set(d, taps[tap]),
                                     hn::LoadU(d, in + at + 2 * tap + k * kLanes), sums[k]);
        float tail[kStep];
        const bool whole = at + kStep <= size;
        for (size_t k = 0; k < kSums; ++k)
            hn::StoreU(sums[k], d, (whole ? out + at : tail) + k * kLanes);
        if (!whole)
            std::copy_n(tail, size - at, out + at);
    }
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(copy_finite);
HWY_EXPORT(filter);

void copy_finite(const Sample* in, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(copy_finite)
    (reinterpret_cast<const float*>(in), reinterpret_cast<float*>(out), 2 * count);
}

void filter(const Sample* in, const float* taps, size_t num_taps, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(filter)
    (reinterpret_cast<const float*>(in), taps, num_taps, reinterpret_cast<float*>(out), 2 * count);
}
} // namespace amlss
#endif
