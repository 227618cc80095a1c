#include "core/underdetermined/newton_refiner.h"

#include "core/underdetermined/sample_kernel.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr int kSteps = 3;               // from the Gaussian answer, more change under 0.05 dB
constexpr double kNearlyGaussian = 0.2; // a shape this near 2 leaves the estimates as they are
constexpr double kLeastSmoothing = 0.1; // of the noise's power: bounds the curvature at zero
constexpr float kLargestPower = 1e3;    // over the noise's: keeps a steep penalty finite
constexpr double kHiddenShare = 0.3; // residuals with less of the noise show the priors' errors...
constexpr double kPlainShare = 0.7;  // ...and with more, the noise itself
} // namespace

NewtonRefiner::NewtonRefiner(int antennas, int sources, int longest, bool real)
    : antennas_(antennas), sources_(sources), real_(real), estimator_(real),
      x_(antennas, longest + kMaxLanes), first_residuals_(antennas, longest + kMaxLanes),
      residuals_(antennas, longest + kMaxLanes), prior_residuals_(antennas, longest + kMaxLanes),
      prior_means_(sources, longest + kMaxLanes), variances_(sources, longest),
      noise_(antennas, longest)
{
}

void NewtonRefiner::subtract(const Mixing& mixing, Inputs s, Outputs residuals) const
{
    for (int a = 0; a < antennas_; ++a) {
        std::copy_n(x_[a], count_, residuals[a]);
        for (int i = 0; i < sources_; ++i) {
            const Sample entry = mixing.entries[a][i];
            for (int t = 0; t < count_; ++t)
                residuals[a][t] -= entry * s[i][t];
        }
    }
}

/// The prior enters as the Gaussian that has its variance and, at the posterior mean, its mean
/// slope. For Gaussian noise the first step is then zero.
void NewtonRefiner::refine(const Mixing& mixing, const Gains& gains, const PerAntenna& noise,
                           const Span& frame, Outputs s)
{
    count_ = frame.count;
    scale_samples(frame, gains, x_.data());
    subtract(mixing, s, first_residuals_.data());
    visible_share_ = 0;
    for (int a = 0; a < antennas_; ++a) {
        double energy = 0;
        int used = 0;
        for (int t = 0; t < count_; ++t) {
            energy += std::min(std::norm(first_residuals_[a][t]), kLargestPower * float(noise[a]));
            used += x_[a][t] != Sample();
        }
        residual_power_[a] = float(energy / std::max(used, 1));
        visible_share_ += std::min(residual_power_[a] / noise[a], 1.0) / antennas_;
    }
    if (std::abs(shape_ - 2) < kNearlyGaussian)
        return;

    for (int i = 0; i < sources_; ++i) {
        std::copy_n(s[i], count_, prior_means_[i]);
        for (int a = 0; a < antennas_; ++a) {
            const Sample entry = std::conj(mixing.entries[a][i]) / float(noise[a]);
            for (int t = 0; t < count_; ++t)
                prior_means_[i][t] -= variances_[i][t] * entry * first_residuals_[a][t];
        }
    }
    subtract(mixing, prior_means_.data(), prior_residuals_.data());

    for (int step = 0; step < kSteps; ++step) {
        subtract(mixing, s, residuals_.data());
        linearise(NoisePenalty(shape_, real_), noise,
                  float(std::max(1 - visible_share_, kLeastSmoothing)));
        wiener_filter(mixing, residuals_.data(), variances_, noise_, count_, s);
        for (int i = 0; i < sources_; ++i)
            for (int t = 0; t < count_; ++t)
                s[i][t] += prior_means_[i][t];
    }
}

/// Replaces the penalty by the Gaussian with its slope and curvature at each residual, and each
/// residual by the sample that this Gaussian sees. Where the penalty is concave in the power, that
/// term is dropped: the step is then damped, and cannot overshoot.
void NewtonRefiner::linearise(const NoisePenalty& penalty, const PerAntenna& noise, float smoothing)
{
    const float gaussian_slope = real_ ? 0.5f : 1;
    for (int a = 0; a < antennas_; ++a) {
        const float variance = float(noise[a]);
        for (int t = 0; t < count_; ++t) {
            const Sample residual = residuals_[a][t];
            const float power = std::min(kLargestPower, std::norm(residual) / variance);
            const NoisePenalty::Terms terms = penalty.at(power + smoothing);
            const float curvature = terms.slope + 2 * power * std::max(terms.curvature, 0.f);
            noise_[a][t] = variance * gaussian_slope / curvature;
            residuals_[a][t] = prior_residuals_[a][t] - residual * (1 - terms.slope / curvature);
        }
    }
}

void NewtonRefiner::restart(double shape)
{
    estimator_.fade(0);
    shape_ = shape;
}

void NewtonRefiner::learn(double kept)
{
    estimator_.fade(float(kept));
    const double trust =
        std::clamp((visible_share_ - kHiddenShare) / (kPlainShare - kHiddenShare), 0.0, 1.0);
    for (int a = 0; trust > 0 && a < antennas_; ++a)
        for (int t = 0; t < count_; ++t)
            if (x_[a][t] != Sample())
                estimator_.add(std::norm(first_residuals_[a][t]) / residual_power_[a]);
    shape_ = 2 * std::pow(estimator_.shape() / 2, trust);
}

} // namespace amlss::underdetermined
