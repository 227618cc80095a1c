// Weighted sums of interleaved samples. Highway includes this once for each instruction set.
#if defined(AMLSS_KERNELS_BEAM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_KERNELS_BEAM_INL_H
#undef AMLSS_KERNELS_BEAM_INL_H
#else
#define AMLSS_KERNELS_BEAM_INL_H
#endif

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::kernels::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;

HWY_INLINE const float* parts(const Sample* samples)
{
    return reinterpret_cast<const float*>(samples);
}

/// Zero in place of NaN and Inf.
template <typename Vector>
HWY_INLINE Vector if_finite(Vector value)
{
    return hn::IfThenElseZero(hn::IsFinite(value), value);
}

/// Sums by the weights' real and imaginary parts, so that one swap at the end joins them.
template <typename D>
struct Beam {
    using V = hn::Vec<D>;
    V by_real, by_imag;

    static HWY_INLINE V alternate(float even, float odd)
    {
        return hn::OddEven(hn::Set(D(), odd), hn::Set(D(), even));
    }
    HWY_INLINE void start(const Sample& offset)
    {
        by_real = alternate(parts(&offset)[0], parts(&offset)[1]);
        by_imag = hn::Zero(D());
    }
    HWY_INLINE void add(const Sample& weight, V samples)
    {
        by_real = hn::MulAdd(hn::Set(D(), parts(&weight)[0]), samples, by_real);
        by_imag = hn::MulAdd(hn::Set(D(), parts(&weight)[1]), samples, by_imag);
    }
    HWY_INLINE V sum() const
    {
        return hn::MulAdd(hn::Reverse2(D(), by_imag), alternate(-1, 1), by_real);
    }
};

} // namespace amlss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
