#pragma once

#include "core/linear/meter.h"

namespace amlss::linear
{

/// Sets each source's `shared`. With more transmitters than inputs, the outputs are mixtures that
/// can look clean one by one, but have a negative cross-cumulant, which independent ones lack.
void measure_sharing(const Window& window, Meter& meter, Sources& sources);

} // namespace amlss::linear
