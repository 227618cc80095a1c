#pragma once

#include "core/engine.h"

#include <memory>

namespace amlss::linear
{

/// The engine of separator_cc: AMLSS with its full gradient, over frames, with nothing to tune.
/// With `rest`, a last output is the first antenna with every source nulled.
std::unique_ptr<Engine> make_separator(int num_antennas, int num_sources, int num_taps,
                                       int lookahead, bool real, bool rest);

} // namespace amlss::linear
