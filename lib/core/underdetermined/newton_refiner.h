#pragma once

#include "core/underdetermined/noise_shape.h"
#include "core/underdetermined/wiener_kernel.h"

namespace amlss::underdetermined
{

/// Learns the noise's shape, and moves estimates that were made for Gaussian noise to the most
/// probable sources under that shape, by Newton's method.
class NewtonRefiner
{
public:
    NewtonRefiner(int antennas, int sources, int longest, bool real);

    /// The variance of each source's prior at each sample; the caller fills it.
    Planes& variances() { return variances_; }

    /// `s` holds the posterior means for `frame` under Gaussian noise with the variances `noise`.
    void refine(const Mixing& mixing, const Gains& gains, const PerAntenna& noise,
                const Span& frame, Outputs s);

    /// Learns from the residuals of the last frame, keeping the share `kept` of the older ones.
    void learn(double kept);

    /// Forgets the residuals, and assumes `shape` until it has learned another.
    void restart(double shape = 2);

    double shape() const { return shape_; }

private:
    void subtract(const Mixing& mixing, Inputs s, Outputs residuals) const;
    void linearise(const NoisePenalty& penalty, const PerAntenna& noise, float smoothing);

    const int antennas_, sources_;
    const bool real_;
    ShapeEstimator estimator_;
    double shape_ = 2;
    double visible_share_ = 0; ///< Of the noise's power: what the sources do not absorb.
    int count_ = 0;

    Channels x_, first_residuals_, residuals_, prior_residuals_, prior_means_;
    Planes variances_, noise_;
    std::array<float, kMostAntennas> residual_power_;
};

} // namespace amlss::underdetermined
