// From samples to their moments under a posterior, with one sample in each lane.
// Highway includes this once for each instruction set.
#include "core/underdetermined/moments.h"

#if defined(AMLSS_UNDERDETERMINED_MOMENTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AMLSS_UNDERDETERMINED_MOMENTS_INL_H
#undef AMLSS_UNDERDETERMINED_MOMENTS_INL_H
#else
#define AMLSS_UNDERDETERMINED_MOMENTS_INL_H
#endif

#include "core/underdetermined/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace amlss::underdetermined::HWY_NAMESPACE
{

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
        energy = energy + power(white);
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

/// Writes the means from sample `at` on, with zeros in the lanes that are not usable.
HWY_INLINE void store_means(const Posterior& posterior, int sources, Mask usable, Outputs out,
                            int at)
{
    for (int i = 0; i < sources; ++i)
        store(times(posterior.mean[i], one_if(usable)), out[i] + at);
}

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
        count_ = count_ + one_if(usable);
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
            recovered_[i] = hn::MulAdd(power(posterior.mean[i]), weight, recovered_[i]);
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
