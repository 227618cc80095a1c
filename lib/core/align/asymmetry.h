// Tells a delay from a signal that repeats itself.
#pragma once

#include "core/align/spectra.h"

namespace amlss::alignment
{

/// Whether the samples favour some of the `moves` over staying at the `present` lags. Moves of 0
/// are not tried.
///
/// A loop or a prefix correlates antennas at a lag even when they are in step. But then the
/// antennas predict each one equally well at that lag and at its opposite, since a source's own
/// correlation is as large both ways. Only a delay makes one of the two the better.
bool shows_delay(Spectra& spectra, const std::vector<int>& antennas, const RealVector& present,
                 const RealVector& moves);

} // namespace amlss::alignment
