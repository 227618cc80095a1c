// Vectors of samples from Planes. Highway includes this once for each instruction set.
#include "core/kernels/planes.h"

#if defined(AMLSS_KERNELS_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_KERNELS_PLANES_INL_H
#undef AMLSS_KERNELS_PLANES_INL_H
#else
#define AMLSS_KERNELS_PLANES_INL_H
#endif

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;

HWY_INLINE Pair load(Plane plane, size_t at)
{
    return {hn::LoadU(kTag, plane.re + at), hn::LoadU(kTag, plane.im + at)};
}

HWY_INLINE void store(const Pair& value, Plane plane, size_t at)
{
    hn::StoreU(value.re, kTag, plane.re + at);
    hn::StoreU(value.im, kTag, plane.im + at);
}

/// Zero in place of NaN, Inf and values so large that sums of them would overflow.
template <typename Vector>
HWY_INLINE Vector finite_or_zero(Vector value)
{
    return hn::IfThenElseZero(hn::Lt(hn::Abs(value), hn::Set(hn::DFromV<Vector>(), 1e34f)), value);
}

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
