#pragma once

#include "core/align/spectra.h"

namespace amlss::alignment
{

/// Loops and sets of tones correlate at many lags, each for some of their sources or lines. For
/// each of `antennas`, this says whether the others leave such a signal unexplained at these lags.
std::vector<bool> leaves_repeats(Spectra& spectra, const std::vector<int>& antennas,
                                 const RealVector& lags);

} // namespace amlss::alignment
