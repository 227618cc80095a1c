// Vectors of complex numbers, compiled once for each instruction set.
#if defined(AMLSS_KERNELS_COMPLEX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_KERNELS_COMPLEX_INL
#undef AMLSS_KERNELS_COMPLEX_INL
#else
#define AMLSS_KERNELS_COMPLEX_INL
#endif

#include "core/kernels/planes.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

struct Complexes {
    // Written out, since an implicit constructor would not be compiled for the instruction set.
    HWY_INLINE Complexes() : re(hn::Zero(kTag)), im(hn::Zero(kTag)) {}
    HWY_INLINE Complexes(Floats real, Floats imag) : re(real), im(imag) {}

    Floats re, im;
};

HWY_INLINE Floats all(float value)
{
    return hn::Set(kTag, value);
}

HWY_INLINE Complexes all(Sample value)
{
    return {all(value.real()), all(value.imag())};
}

HWY_INLINE Complexes load(Plane plane, size_t at)
{
    return {hn::LoadU(kTag, plane.re + at), hn::LoadU(kTag, plane.im + at)};
}

HWY_INLINE void store(const Complexes& value, Plane plane, size_t at)
{
    hn::StoreU(value.re, kTag, plane.re + at);
    hn::StoreU(value.im, kTag, plane.im + at);
}

HWY_INLINE Floats power(const Complexes& a)
{
    return hn::MulAdd(a.re, a.re, hn::Mul(a.im, a.im));
}

/// sum += a b
HWY_INLINE void add_product(Complexes& sum, const Complexes& a, const Complexes& b)
{
    sum.re = hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re));
    sum.im = hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im));
}

/// sum += a conj(b)
HWY_INLINE void add_correlation(Complexes& sum, const Complexes& a, const Complexes& b)
{
    sum.re = hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re));
    sum.im = hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im));
}

/// sum += a scale
HWY_INLINE void add_scaled(Complexes& sum, const Complexes& a, Floats scale)
{
    sum.re = hn::MulAdd(a.re, scale, sum.re);
    sum.im = hn::MulAdd(a.im, scale, sum.im);
}

template <typename Vector>
HWY_INLINE double total(Vector lanes)
{
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<Vector>(), lanes));
}

HWY_INLINE Complex total(const Complexes& lanes)
{
    return {total(lanes.re), total(lanes.im)};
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
