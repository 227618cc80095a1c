#pragma once

#include "core/samples/window.h"
#include "core/scene/source.h"

namespace amlss::linear
{

/// A source that is on so seldom that the window has just left it out as impulses. Unlike those,
/// its pulses last, and come from one direction.
std::optional<Remembered> find_pulses(const Window& window);

} // namespace amlss::linear
