#pragma once

#include "core/linear/meter.h"
#include "core/linear/scene.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

/// Finds and counts the sources in a usable window, knowing nothing beforehand.
void search(const Window& window, Meter& meter, Structure& structure, Scene& scene);

} // namespace amlss::linear
