#pragma once

#include "core/linear/score.h"
#include "core/matrix.h"

namespace amlss::linear
{

/// The variance that stands for no knowledge of a leak.
constexpr double kUnknown = 1;

/// The likelihood is no longer quadratic beyond a whitened step of this length.
constexpr double kLongestStep = 0.5;

/// Noise over signal, for this share of noise. Noise can correlate two outputs up to the product
/// of their odds.
inline double odds(double noise)
{
    return noise / (1.001 - noise);
}

/// What one window says about one output.
struct Reading {
    RadialSums sums;
    Vector gradient;            ///< Whitened, this is the error of the weights.
    double variance = kUnknown; ///< Of that error, along each axis.
    double power() const { return sums.energy() / sums.count(); }
};

/// One separated source. Its output is weights^H x, with unit power.
struct Source {
    Vector weights;
    Vector column; ///< Of the mixing matrix; set by estimate_mixing().

    /// The weights that its own score gives, before the array's structure improves them, and the
    /// variance of their error along each whitened axis.
    Vector free_weights;
    double variance = kUnknown;

    /// Its score cannot be told from a Gaussian's. `variance` then holds only against other such
    /// sources, from which its spectrum may set it apart.
    bool gaussian = true;

    RadialSums history;
    Score score;
    double colour = 1; ///< Samples per independent sample of the gradient.
    Reading reading;

    double ring_noise = 1;     ///< The most noise that its rings allow.
    double spectral_floor = 1; ///< The most white noise that its spectrum allows.
    double shared = 0;         ///< The share that its envelope shows other outputs to hold too.
    double noise = 1;          ///< The share of its output that even the best weights get wrong.
    double leak = 1;           ///< The share added by the errors of these weights.

    bool quiet = false; ///< It was not heard in the last frame.
    int identity = -1;  ///< Set by the roster.

    /// The most noise that its density allows.
    double noise_bound() const { return gaussian ? 1 : std::min(score.noise_bound, ring_noise); }

    double sinr() const { return std::max(1 / std::min(noise + leak, 1.0) - 1, 1e-2); }

    double noise_odds() const { return odds(noise); }

    /// Noise 30 dB down is as good as none to a receiver.
    double noise_that_matters() const { return std::max(noise, 1e-3); }

    /// Its envelope is so steady that it can hold no second signal.
    bool is_thin_ring() const { return kurtosis(history) < 1.1; }

    /// The power below which its output holds only noise.
    double quiet_level() const { return std::min(1.3 * noise + 0.05, 0.7); }

    /// Its leak is 20 dB down, or hidden in its noise.
    bool locked() const { return leak < std::clamp(noise, 0.01, 0.1); }
};

using Sources = std::vector<Source>;

} // namespace amlss::linear
