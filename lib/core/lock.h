// The one definition of lock, for every method.
#pragma once

#include "core/engine.h"

namespace amlss
{

/// Why a method cannot vouch for a port's SINR.
enum class Doubt {
    none,
    acquiring, ///< It has not seen enough samples.
    quiet,     ///< The source has paused.
    mixture,   ///< Nothing shows that the port holds only one transmitter.
    too_fast,  ///< The channel changes faster than the method follows it.
    poor_fit,  ///< The signals are not of the kind that the method assumes.
};

/// What a method claims of one port. Without a doubt, neither SINR is over 4 dB too high.
struct Claim {
    Doubt doubt;
    double sinr;             ///< As a ratio, over the whole port.
    double band_sinr = sinr; ///< Inside `band`.
    gr::amlss::band band{};
    int source = -1; ///< The transmitter's number, if it is not the port's.
};

/// "locked", or why not.
const char* word_for(const Claim& claim);

/// An SINR as users get it: finite.
float decibels(double ratio);

/// Fills in the port's lock, state, SINRs, band and transmitter. A port is locked when there is
/// no doubt, and its source outweighs all else in its band.
void report_claim(const Claim& claim, int port, Status& status);

} // namespace amlss
