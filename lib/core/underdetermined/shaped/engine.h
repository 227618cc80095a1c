// The joint detector for pulse-shaped transmitters, each with its own clock and carrier.
#pragma once

#include "core/engine.h"

#include <memory>

namespace amlss::shaped
{

/// The margins weigh every group of them.
constexpr int kMostTransmitters = 8;

struct Settings {
    double samples_per_symbol, excess_bw;
    int lookahead; ///< Samples of further latency, in which searches see what is to come.
};

/// `num_sources` is the most that transmit at once.
std::unique_ptr<Engine> make_engine(int num_antennas, int num_sources,
                                    const std::vector<Sample>& constellation,
                                    const Settings& settings);

} // namespace amlss::shaped
