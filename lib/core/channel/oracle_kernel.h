// The oracle's sample loop.
#pragma once

#include "core/channel/channel_kernels.h"

namespace amlss
{

/// x = A s + noise, with uncorrelated s of unit power. The first `num_sources` of s are wanted.
struct KnownChannel {
    int num_antennas, num_sources, num_columns;
    const GainCurve* columns; ///< A, row by row.
    const double* noise_powers;
    size_t first; ///< The first sample's time on the curves.
};

/// out = A^H (A A^H + noise)^-1 x. The weights are solved for at each sample, since in a fade they
/// change far faster than the gains. `x` is padded.
void estimate_sources(const KnownChannel& channel, Inputs x, Outputs out, size_t count);

} // namespace amlss
