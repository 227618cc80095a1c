// The steps that several kernels share, with one sample in each lane.
// Highway includes this once for each instruction set.
#include "core/underdetermined/span.h"

#if defined(AMLSS_UNDERDETERMINED_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_UNDERDETERMINED_LANES_INL_H
#undef AMLSS_UNDERDETERMINED_LANES_INL_H
#else
#define AMLSS_UNDERDETERMINED_LANES_INL_H
#endif

#include "core/complex-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{
using namespace amlss::HWY_NAMESPACE;
static_assert(kLanes <= kMaxLanes);

/// Scaled samples are clipped here, so that their squares over the least noise stay finite.
constexpr float kLargestSample = 1e4f;

/// A hypothesis this far below the best, in nats, is lost in the rounding of a float.
constexpr float kNegligible = -17;

/// Keeps a logarithm or a reciprocal finite at zero.
constexpr float kLeastFloat = 1e-30f;

/// Below every log-likelihood.
constexpr float kImpossible = -3e38f;

HWY_INLINE Real one_if(Mask holds)
{
    return hn::IfThenElseZero(holds, all(1.f));
}

/// exp(x) for x <= 0, to 4 parts in a million; zero where it is negligible.
HWY_INLINE Real relative_odds(Real x)
{
    const Real rounder = all(12582912.f); // adding 1.5 * 2^23 leaves an integer in the low bits
    const Real octaves = x * all(1.44269504f), shifted = octaves + rounder;
    const Real f = octaves - (shifted - rounder);
    Real series = hn::MulAdd(all(0.00967077f), f, all(0.05587551f));
    series = hn::MulAdd(hn::MulAdd(series, f, all(0.24022212f)), f, all(0.69312727f));
    series = hn::MulAdd(series, f, all(1.f));
    const hn::RebindToSigned<Tag> bits;
    const auto scaled = hn::BitCast(bits, series) + hn::ShiftLeft<23>(hn::BitCast(bits, shifted));
    return hn::IfThenElseZero(x > all(kNegligible), hn::BitCast(kTag, scaled));
}

/// ln(x) for normal x > 0, to about 1e-6.
HWY_INLINE Real logarithm(Real x)
{
    const hn::RebindToSigned<Tag> bits;
    const auto octaves = hn::ShiftRight<23>(hn::BitCast(bits, x) - hn::Set(bits, 0x3f3504f3));
    const Real near_one = hn::BitCast(kTag, hn::BitCast(bits, x) - hn::ShiftLeft<23>(octaves));
    const Real u = (near_one - all(1.f)) / (near_one + all(1.f)), uu = u * u;
    const Real series = hn::MulAdd(hn::MulAdd(all(0.4f), uu, all(2.f / 3)), uu, all(2.f)) * u;
    return hn::MulAdd(hn::ConvertTo(kTag, octaves), all(0.69314718f), series);
}

HWY_INLINE Mask is_finite(const Pair& value)
{
    return hn::And(hn::IsFinite(value.re), hn::IsFinite(value.im));
}

/// Each part within `limit`, and zero in the lanes that are not `kept`.
HWY_INLINE Pair clipped(const Pair& value, float limit, Mask kept)
{
    return only_where(kept, {hn::Min(hn::Max(value.re, all(-limit)), all(limit)),
                             hn::Min(hn::Max(value.im, all(-limit)), all(limit))});
}

/// Loads a vector of samples from each antenna, scaled and clipped. Returns the usable lanes; the
/// others hold zeros. An antenna with no gain counts as silent, whatever it holds.
HWY_INLINE Mask load_antennas(const Span& span, int at, const Gains& gains, Pair* x,
                              float limit = kLargestSample)
{
    Mask usable = hn::FirstN(kTag, size_t(span.count - at));
    Real size = all(0.f);
    for (int a = 0; a < span.antennas; ++a) {
        x[a] = gains[a] > 0 ? load(span.x[a] + at) : zero_pair();
        usable = hn::And(usable, is_finite(x[a]));
        size = size + hn::Abs(x[a].re) + hn::Abs(x[a].im);
    }
    usable = hn::And(usable, size > all(0.f));
    for (int a = 0; a < span.antennas; ++a)
        x[a] = clipped(times(x[a], all(gains[a])), limit, usable);
    return usable;
}

/// The squared Mahalanobis distance beyond which a sample is an outlier: noise hardly gets there.
HWY_INLINE Real outlier_distance(int antennas)
{
    return all(12.f + 2 * antennas);
}

/// The weight of each sample: an outlier counts as much as a sample at the outlier distance.
HWY_INLINE Real robust_weight(Mask usable, Real distance, int antennas)
{
    const Real limit = outlier_distance(antennas);
    return hn::IfThenElseZero(usable, limit / hn::Max(distance, limit));
}

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
