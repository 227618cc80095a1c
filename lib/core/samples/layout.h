#pragma once

namespace amlss::linear
{

/// Antennas times taps. A search costs the cube of this.
constexpr int kMaxInputs = 256;

/// The size of the problem. An input is one tap of one antenna: input = tap * antennas + antenna.
struct Layout {
    int antennas;
    int taps;
    bool real;

    int inputs() const { return antennas * taps; }
    int middle_tap() const { return (taps - 1) / 2; }
};

} // namespace amlss::linear
