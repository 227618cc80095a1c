#pragma once

#include "core/linear/meter.h"
#include "core/linear/scene.h"

namespace amlss::linear
{

/// Sorts the sources, best first, and drops each that is an echo, a filtered or mirrored copy, or
/// the trail of the motion of better ones.
void drop_copies(const Window& window, Meter& meter, Sources& sources);

} // namespace amlss::linear
