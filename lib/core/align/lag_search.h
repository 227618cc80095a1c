// Finds the antennas' lags to about a sample, from peaks of correlation.
#pragma once

#include "core/align/spectra.h"

namespace amlss::alignment
{

/// Antennas that share a signal, and how late each is in the analysed window.
struct Placement {
    std::vector<int> antennas; ///< Empty, or at least two.
    std::vector<double> lags;  ///< For all antennas; only those of `antennas` mean anything.
    std::vector<bool> beyond;  ///< For all antennas: it shares a signal, but too early or too late.
};

/// Places one antenna after another, the clearest first, by how much of it those already placed
/// explain: two sources can cancel in one pair's correlation, but hardly in several. Of equally
/// good lags it takes the smallest. `shifts` are the whole delays already taken out of the window.
/// Each `turn` begins at another antenna, so that one misleading pair does not mislead for ever.
Placement search_lags(Spectra& spectra, const std::vector<int>& shifts, int max_delay,
                      unsigned turn);

} // namespace amlss::alignment
