#pragma once

#include "core/underdetermined/model.h"
#include "core/underdetermined/moments.h"

namespace amlss::underdetermined
{

/// Of an antenna's power: the kernels' float metrics are exact enough down to here.
constexpr double kAlphabetNoiseFloor = 3e-5;

/// Sources of unit power that take their values from a known set, in Gaussian noise of any
/// covariance. The mixing and the noise are learned by EM.
class AlphabetModel : public Model
{
public:
    using Model::Model;

    void begin(const Span& window, int attempt) override;
    int refine(const Span& window) override;
    Evidence examine(const Span& window) override;
    double snr(int source, const Evidence&) const override { return gram_(source, source).real(); }
    double error(int source, const Evidence& evidence) const override;
    double misfit(int source) const override;

protected:
    /// The E-step: fills `moments_`.
    virtual void infer(const Span& span) = 0;

    /// The part of the window that the attempt works on at present.
    virtual Span working_part(const Span& window) const = 0;

    /// Improves any further parameters from the E-step on `span`.
    virtual void refine_more(const Span& /*span*/) {}

    /// Derives the kernel's settings from the mixing and the noise.
    virtual void prepare();

    /// Fades the sums over `memory` samples, adds `moments_`, and takes the M-step.
    void learn(double memory);

    /// Turns a source's column, and the sums with it.
    void turn(int source, Complex phasor);

    /// Of the last E-step.
    Evidence evidence() const;

    Moments moments_;
    Small whitener_, whitened_mixing_, gram_;
    double log_prior_ = 0; ///< What the kernel leaves out of each sample's log-likelihood.
    int stage_ = 0;        ///< Each stage of an attempt works on more samples than the last.
    int attempt_ = 0;

private:
    Small noise_;
    Small xx_, xs_, ss_;
    double weight_ = 0;
    double log_noise_volume_ = 0;
    Small last_solution_;
    double last_log_likelihood_ = 0, best_log_likelihood_ = 0;
    int iteration_ = 0, calm_iterations_ = 0;
};

} // namespace amlss::underdetermined
