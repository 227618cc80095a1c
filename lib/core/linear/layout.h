#pragma once

namespace amlss::linear
{

/// Antennas times taps. A search costs the cube of this.
constexpr int kMaxInputs = 256;

/// The size of the problem. An input is one tap of one antenna: input = tap * antennas + antenna.
/// Vectors and matrices have one more row, the first, for a constant that carries any DC offset.
struct Layout {
    int antennas;
    int taps;
    bool real;

    int inputs() const { return antennas * taps; }
    int rows() const { return inputs() + 1; }
    double gaussian_kurtosis() const { return real ? 3 : 2; }
};

} // namespace amlss::linear
