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

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace amlss::kernels
{
HWY_EXPORT(Combine);

void combine(const Sample* weights, const Plane* x, int count, Plane y, size_t length)
{
    HWY_DYNAMIC_DISPATCH(Combine)(weights, x, count, y, length);
}
} // namespace amlss::kernels
#endif
