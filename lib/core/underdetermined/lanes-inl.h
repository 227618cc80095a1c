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

/// exp(x) for x <= 0, to 4 parts in a million; zero where it is negligible.
HWY_INLINE Real relative_odds(Real x)
{
    const Real rounder = all(12582912.f); // adding 1.5 * 2^23 leaves an integer in the low bits
    const Real octaves = x * all(1.44269504f), shifted = octaves + rounder;
    const Real f = octaves - (shifted - rounder);
    Real power = hn::MulAdd(all(0.00967077f), f, all(0.05587551f));
    power = hn::MulAdd(hn::MulAdd(power, f, all(0.24022212f)), f, all(0.69312727f));
    power = hn::MulAdd(power, f, all(1.f));
    const hn::RebindToSigned<Tag> bits;
    const auto scaled = hn::BitCast(bits, power) + hn::ShiftLeft<23>(hn::BitCast(bits, shifted));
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

/// Loads a vector of samples from each antenna, scaled and clipped. Returns the usable lanes; the
/// others hold zeros.
HWY_INLINE Mask load_antennas(const Span& span, int at, const Gains& gains, Pair* x,
                              float limit = kLargestSample)
{
    Mask usable = hn::FirstN(kTag, size_t(span.count - at));
    Real size = all(0.f);
    for (int a = 0; a < span.antennas; ++a) {
        x[a] = load(span.x[a] + at);
        usable = hn::And(usable, hn::And(hn::IsFinite(x[a].re), hn::IsFinite(x[a].im)));
        size = size + hn::Abs(x[a].re) + hn::Abs(x[a].im);
    }
    usable = hn::And(usable, size > all(0.f));
    const Real highest = all(limit), lowest = all(-limit);
    for (int a = 0; a < span.antennas; ++a) {
        const Pair scaled = times(x[a], all(gains[a]));
        x[a] = {hn::IfThenElseZero(usable, hn::Min(hn::Max(scaled.re, lowest), highest)),
                hn::IfThenElseZero(usable, hn::Min(hn::Max(scaled.im, lowest), highest))};
    }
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

/// Fills z with the matched filters' outputs, and returns the energy of the whitened samples.
HWY_INLINE Real match(const WhitenedChannel& channel, int antennas, const Pair* x, Pair* z)
{
    Real energy = all(0.f);
    for (int i = 0; i < channel.sources; ++i)
        z[i] = zero_pair();
    for (int a = 0; a < antennas; ++a) {
        Pair white = zero_pair();
        for (int b = 0; b <= a; ++b)
            add_product(white, all(channel.whitener[a][b]), x[b]);
        energy = energy + dot(white, white);
        for (int i = 0; i < channel.sources; ++i)
            add_product(z[i], all(channel.matched[i][a]), white);
    }
    return energy;
}

/// The posterior of the sources in each lane.
struct Posterior {
    Pair mean[kMostSources];
    Pair second[kMostSources][kMostSources]; ///< E[s_i conj(s_j)] for j <= i.
    Real distance;                           ///< From the best hypothesis.
    Real odds;                               ///< Of all hypotheses, against the best.
};

/// Moments, lane by lane.
class MomentSums
{
public:
    HWY_INLINE MomentSums(int antennas, int sources) : antennas_(antennas), sources_(sources)
    {
        count_ = weight_ = log_likelihood_ = all(0.f);
        for (int a = 0; a < antennas; ++a) {
            for (int b = 0; b <= a; ++b)
                xx_[a][b] = zero_pair();
            for (int i = 0; i < sources; ++i)
                xs_[a][i] = zero_pair();
        }
        for (int i = 0; i < sources; ++i) {
            recovered_[i] = all(0.f);
            for (int j = 0; j <= i; ++j)
                ss_[i][j] = zero_pair();
        }
    }

    /// Returns the samples' weights.
    HWY_INLINE Real add(Mask usable, const Pair* x, const Posterior& posterior)
    {
        const Real weight = robust_weight(usable, posterior.distance, antennas_);
        const Real misfit = hn::Min(posterior.distance, outlier_distance(antennas_));
        count_ = count_ + hn::IfThenElseZero(usable, all(1.f));
        weight_ = weight_ + weight;
        log_likelihood_ =
            log_likelihood_ + hn::IfThenElseZero(usable, logarithm(posterior.odds) - misfit);
        for (int a = 0; a < antennas_; ++a) {
            const Pair weighted = times(x[a], weight);
            for (int b = 0; b <= a; ++b)
                add_outer(xx_[a][b], weighted, x[b]);
            for (int i = 0; i < sources_; ++i)
                add_outer(xs_[a][i], weighted, posterior.mean[i]);
        }
        for (int i = 0; i < sources_; ++i) {
            const Pair& mean = posterior.mean[i];
            recovered_[i] = hn::MulAdd(dot(mean, mean), weight, recovered_[i]);
            for (int j = 0; j <= i; ++j)
                add_product(ss_[i][j], posterior.second[i][j], weight);
        }
        return weight;
    }

    HWY_INLINE void reduce(Moments& moments) const
    {
        moments.count = total(count_);
        moments.weight = total(weight_);
        moments.log_likelihood = total(log_likelihood_);
        for (int a = 0; a < antennas_; ++a) {
            for (int b = 0; b <= a; ++b) {
                moments.xx[a][b] = total(xx_[a][b]);
                moments.xx[b][a] = std::conj(moments.xx[a][b]);
            }
            for (int i = 0; i < sources_; ++i)
                moments.xs[a][i] = total(xs_[a][i]);
        }
        for (int i = 0; i < sources_; ++i) {
            moments.recovered[i] = total(recovered_[i]);
            for (int j = 0; j <= i; ++j) {
                moments.ss[i][j] = total(ss_[i][j]);
                moments.ss[j][i] = std::conj(moments.ss[i][j]);
            }
        }
    }

private:
    const int antennas_, sources_;
    Real count_, weight_, log_likelihood_, recovered_[kMostSources];
    Pair xx_[kMostAntennas][kMostAntennas], xs_[kMostAntennas][kMostSources];
    Pair ss_[kMostSources][kMostSources];
};

} // namespace amlss::underdetermined::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
