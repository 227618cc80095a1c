// The transmitters as the antennas hear them, and what that proves.
#pragma once

#include "core/matrix.h"

namespace amlss::shaped
{

/// A transmitter's clock may be off by this share: both ends of a link by 100 ppm, and as much
/// again.
constexpr double kClockRange = 4e-4;

/// Nats per symbol. A smaller margin may be chance, over the symbols of one frame.
constexpr double kLeastMargin = 0.15;

struct Transmitter {
    Vector column;    ///< A symbol at each antenna, behind the matched filter.
    double instant;   ///< Of one symbol, in samples of the stream.
    double period;    ///< Samples per symbol.
    double phase;     ///< Of the carrier at `instant`.
    double frequency; ///< Radians per sample.
    int port = -1;

    double phase_at(double time) const { return phase + frequency * (time - instant); }

    /// Refers to the first symbol from `time` on.
    void move_to(double time);
};

struct Scene {
    std::vector<Transmitter> transmitters;
    Matrix noise;  ///< The covariance of all else, behind the matched filter.
    Vector offset; ///< DC at each antenna.

    int coasted = 0; ///< The latest frames in a row that were too noisy to learn from.

    int size() const { return int(transmitters.size()); }
    Matrix columns() const;

    /// The columns under the inverse of the noise: each transmitter's best beam, once the others
    /// are cancelled.
    Matrix beams() const;

    /// From now on the transmitter counts as noise.
    void remove(int index);

    /// For each transmitter, the nats per symbol by which the capacity exceeds the rate, in the
    /// worst group that it is in. Symbols that were only fitted to Gaussian noise cannot have a
    /// positive margin, by the rate-distortion bound; nor can symbols that are beyond detection.
    std::vector<double> margins(int order) const;
    bool is_proven(int order) const;
};

/// Of a positive definite matrix.
double log_determinant(const Matrix& matrix);

/// W such that W covariance W^H is the identity.
Matrix whitener_of(const Matrix& covariance);

} // namespace amlss::shaped
