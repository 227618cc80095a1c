#pragma once

#include "core/samples/window.h"

namespace amlss::linear
{

/// Nominally equal receivers still differ this much in noise power.
constexpr double kNoiseMismatch = 1.3;

/// The principal axes of a window, after each input is divided by its noise amplitude. The first
/// `rank` hold the signals, and the others are the floor.
struct Subspace {
    /// Takes whichever gains need the fewest signals: `known` ones, equal ones (the antennas
    /// differ) or ones that even out the powers (the amplifiers do).
    Subspace(const Window& window, const RealVector& known, double known_noise = 0);

    int live() const { return powers.size(); }
    int floor_size() const { return live() - rank; }
    double lowest() const { return powers[live() - 1]; }
    double floor_power() const { return powers.tail(floor_size()).mean(); }

    /// The same axes, of which the first `signals` hold the signals.
    Subspace with_rank(int signals) const;

    /// Whether the floor's first axis is stronger than chance makes it. Unequal receivers do that,
    /// and so does a weak source beside another.
    bool floor_is_uneven() const;

    /// Whether the floor holds no more than a simulation without noise has.
    bool floor_is_rounding() const
    {
        return floor_size() == 0 || floor_power() < 4 * kLoading * powers.mean();
    }

    /// Weights on the raw inputs that give some axes at unit power.
    Matrix whitening(int first, int size) const;

    /// Adds a signal for each band in which one direction of the floor stands out.
    void add_narrow_signals(kernels::Planes& scratch, Transforms& transforms);

    /// Whether the floor's amplitudes, taken together, are unlike those of noise.
    bool floor_has_shape(kernels::Planes& scratch) const;

    RealVector gains, powers;
    Matrix axes;
    int rank = 0;
    bool has_narrow_signals = false;
    double count; ///< Of the noise's independent samples.

private:
    void decompose(const RealVector& tried);

    const Window* window_;
};

} // namespace amlss::linear
