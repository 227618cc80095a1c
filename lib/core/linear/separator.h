#pragma once

#include "core/engine.h"

#include <memory>

namespace amlss::linear
{

/// The engine of separator_cc: AMLSS with its full gradient, over frames, with nothing to tune.
std::unique_ptr<Engine> make_separator(int num_antennas, int num_sources, int num_taps,
                                       int lookahead, bool real);

} // namespace amlss::linear
