// Finds transmitters by the spectral line of their M-th power, for M points.
#pragma once

#include "core/numerics/transforms.h"
#include "core/underdetermined/shaped/excerpt.h"
#include "core/underdetermined/shaped/scene.h"

#include <optional>

namespace amlss::shaped
{

/// An eighth power hardly shows in a mixture. But eight points on any carrier are nearly a ring, so
/// they can stand in for a transmitter until the others are cancelled.
inline bool uses_stand_ins(const Modulation& modulation)
{
    return modulation.order == 8;
}

/// Rough guesses at up to `most` transmitters in `residual`, which has the rows of `excerpt` and
/// the covariance `noise`. The clearest comes first. `seed` chooses the beams that are tried.
std::vector<Transmitter> find_lines(const Excerpt& excerpt, const Samples& residual,
                                    const Matrix& noise, const Modulation& modulation, int most,
                                    unsigned seed, linear::Transforms& transforms);

/// The transmitter on the strongest line that it has apart from its present one. In `alone` the
/// others are cancelled.
std::optional<Transmitter> other_carrier(const Excerpt& excerpt, const Samples& alone,
                                         const Matrix& covariance, const Modulation& modulation,
                                         const Transmitter& transmitter,
                                         linear::Transforms& transforms);

} // namespace amlss::shaped
