#include "core/kernels/combine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/combine.cc"
#include <hwy/foreach_target.h>

#include "core/kernels/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{

template <size_t kVectors>
HWY_INLINE void combine_vectors(const Sample* weights, const Plane* x, int count, Plane y, size_t t)
{
    Pair sums[kVectors];
    for (Pair& sum : sums)
        sum = zero_pair();
    for (int k = 0; k < count; ++k)
        for (size_t v = 0; v < kVectors; ++v)
            add_product(sums[v], all(weights[k]), load(x[k], t + v * kLanes));
    for (size_t v = 0; v < kVectors; ++v)
        store(sums[v], y, t + v * kLanes);
}

void Combine(const Sample* weights, const Plane* x, int count, Plane y, size_t length)
{
    constexpr size_t kChains = 4; // hide the latency of the adds
    size_t t = 0;
    for (; t + kChains * kLanes <= length; t += kChains * kLanes)
        combine_vectors<kChains>(weights, x, count, y, t);
    for (; t < length; t += kLanes)
        combine_vectors<1>(weights, x, count, y, t);
}

/// The lags share each load of b, and the lines of a in the cache.
template <int kLags>
HWY_INLINE void correlate_group(Plane a, Plane b, int first, size_t length, Complex* sums)
{
    Pair lanes[kLags];
    for (Pair& sum : lanes)
        sum = zero_pair();
    for (size_t t = 0; t < length; t += kLanes) {
        const Pair other = load(b, t);
        for (int k = 0; k < kLags; ++k)
            add_outer(lanes[k], load(a, t + first + k), other);
    }
    for (int k = 0; k < kLags; ++k)
        sums[first + k] = total(lanes[k]);
}

void CorrelateLags(Plane a, Plane b, int lags, size_t length, Complex* sums)
{
    int first = 0;
    for (; first + 5 <= lags; first += 5)
        correlate_group<5>(a, b, first, length, sums);
    for (; first + 2 <= lags; first += 2)
        correlate_group<2>(a, b, first, length, sums);
    if (first < lags)
        correlate_group<1>(a, b, first, length, sums);
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Combine);
HWY_EXPORT(CorrelateLags);

void correlate_lags(Plane a, Plane b, int lags, size_t length, Complex* sums)
{
    HWY_DYNAMIC_DISPATCH(CorrelateLags)(a, b, lags, length, sums);
}

void combine(const Sample* weights, const Plane* x, int count, Plane y, size_t length)
{
    HWY_DYNAMIC_DISPATCH(Combine)(weights, x, count, y, length);
}
} // namespace amlss::kernels
#endif
