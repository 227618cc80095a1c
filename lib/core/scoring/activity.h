// When a sent signal is on, and how fast it changes.
#pragma once

#include "core/scoring/signals.h"

namespace amlss::scoring
{

/// The parts of `span` between the signal's pauses, which are long runs of zeros.
std::vector<Span> bursts(const Signal& sent, Span span);

/// One over the width of the flat band that is as smooth as the signal; 0 if it is silent.
double symbol_time(const Signal& sent, Span span);

} // namespace amlss::scoring
