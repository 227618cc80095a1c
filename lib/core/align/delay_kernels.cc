#include "core/align/delay_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/align/delay_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace
{
constexpr float kLargestPart = 1e18f; // its square is still a float

void CopyFinite(const float* in, float* out, size_t size)
{
    size_t at = 0;
    for (; at + kLanes <= size; at += kLanes) {
        const Real parts = load(in + at);
        store(hn::IfThenElseZero(hn::Abs(parts) < all(kLargestPart), parts), out + at);
    }
    for (; at < size; ++at)
        out[at] = std::abs(in[at]) < kLargestPart ? in[at] : 0;
}

constexpr int kSums = 8;    // independent sums hide the latency
constexpr int kSharing = 4; // taps a whole vector apart share their loads, which are unaligned

HWY_INLINE void filter_vectors(const float* in, const float* taps, float* out)
{
    constexpr int kApart = kLanes / 2;
    static_assert(kFilterTaps % (kSharing * kApart) == 0 && kSums * kApart <= kPadding);
    Real sums[kSums];
    for (Real& sum : sums)
        sum = all(0.f);
    for (size_t group = 0; group < kFilterTaps; group += kSharing * kApart)
        for (size_t tap = group; tap < group + kApart; ++tap)
            for (int vector = 0; vector < kSums + kSharing - 1; ++vector) {
                const Real samples = load(in + 2 * tap + vector * kLanes);
                for (int k = 0; k < kSharing; ++k)
                    if (const int sum = vector - k; sum >= 0 && sum < kSums)
                        sums[sum] = hn::MulAdd(all(taps[tap + k * kApart]), samples, sums[sum]);
            }
    for (int k = 0; k < kSums; ++k)
        store(sums[k], out + k * kLanes);
}

void Filter(const float* in, const float* taps, float* out, size_t size)
{
    constexpr size_t kStep = kSums * kLanes;
    for (size_t at = 0; at < size; at += kStep) {
        float tail[kStep];
        const bool whole = at + kStep <= size;
        filter_vectors(in + at, taps, whole ? out + at : tail);
        if (!whole)
            std::copy_n(tail, size - at, out + at);
    }
}

void Rotate(const Sample* in, Sample start, const Sample* turns, Sample* out, size_t count)
{
    for (size_t t = 0; t < count; t += kLanes)
        store(times(times(all(start), load(turns + t)), load(in + t)), out + t);
}
} // namespace
} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss
{
HWY_EXPORT(CopyFinite);
HWY_EXPORT(Filter);
HWY_EXPORT(Rotate);

void copy_finite(const Sample* in, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(CopyFinite)
    (reinterpret_cast<const float*>(in), reinterpret_cast<float*>(out), 2 * count);
}

void filter(const Sample* in, const float* taps, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(Filter)
    (reinterpret_cast<const float*>(in), taps, reinterpret_cast<float*>(out), 2 * count);
}

void rotate(const Sample* in, Sample start, const Sample* turns, Sample* out, size_t count)
{
    HWY_DYNAMIC_DISPATCH(Rotate)(in, start, turns, out, count);
}
} // namespace amlss
#endif
