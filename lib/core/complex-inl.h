// Complex arithmetic with one sample in each lane. Highway includes this once for each
// instruction set.
#include "core/types.h"

#if defined(AMLSS_COMPLEX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_COMPLEX_INL_H
#undef AMLSS_COMPLEX_INL_H
#else
#define AMLSS_COMPLEX_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace amlss::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Real = hn::Vec<Tag>;
using Mask = decltype(hn::FirstN(Tag(), 0));
constexpr Tag kTag;
constexpr int kLanes = int(hn::MaxLanes(kTag));

HWY_INLINE Real all(float value)
{
    return hn::Set(kTag, value);
}
HWY_INLINE Real load(const float* from)
{
    return hn::LoadU(kTag, from);
}
HWY_INLINE void store(Real value, float* to)
{
    hn::StoreU(value, kTag, to);
}
template <typename Vector>
HWY_INLINE auto total(Vector value)
{
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<Vector>(), value));
}

struct Pair {
    Real re, im;
};

HWY_INLINE Pair all(Sample value)
{
    return {all(value.real()), all(value.imag())};
}
HWY_INLINE Pair zero_pair()
{
    return {all(0.f), all(0.f)};
}
HWY_INLINE Pair load(const Sample* from)
{
    Pair value;
    hn::LoadInterleaved2(kTag, reinterpret_cast<const float*>(from), value.re, value.im);
    return value;
}
HWY_INLINE void store(const Pair& value, Sample* to)
{
    hn::StoreInterleaved2(value.re, value.im, kTag, reinterpret_cast<float*>(to));
}
HWY_INLINE Sample total(const Pair& value)
{
    return {total(value.re), total(value.im)};
}
HWY_INLINE Pair plus(const Pair& a, const Pair& b)
{
    return {a.re + b.re, a.im + b.im};
}
HWY_INLINE Pair minus(const Pair& a, const Pair& b)
{
    return {a.re - b.re, a.im - b.im};
}
/// Zero in the other lanes.
HWY_INLINE Pair only_where(Mask kept, const Pair& value)
{
    return {hn::IfThenElseZero(kept, value.re), hn::IfThenElseZero(kept, value.im)};
}
HWY_INLINE Pair conjugate(const Pair& a)
{
    return {a.re, hn::Neg(a.im)};
}
HWY_INLINE Pair times(const Pair& a, Real b)
{
    return {a.re * b, a.im * b};
}
HWY_INLINE Pair times(const Pair& a, const Pair& b)
{
    return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
/// Re(a conj(b))
HWY_INLINE Real dot(const Pair& a, const Pair& b)
{
    return hn::MulAdd(a.re, b.re, a.im * b.im);
}
HWY_INLINE Real power(const Pair& a)
{
    return dot(a, a);
}
/// sum += a b
HWY_INLINE void add_product(Pair& sum, const Pair& a, Real b)
{
    sum = {hn::MulAdd(a.re, b, sum.re), hn::MulAdd(a.im, b, sum.im)};
}
HWY_INLINE void add_product(Pair& sum, const Pair& a, const Pair& b)
{
    sum = {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
           hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im))};
}
/// sum += a conj(b)
HWY_INLINE void add_outer(Pair& sum, const Pair& a, const Pair& b)
{
    sum = {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
           hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im))};
}

} // namespace amlss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
