#pragma once

#include "core/linear/meter.h"
#include "core/linear/scene.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

/// Finds and counts the sources in a usable window, and replaces the scene. The `earlier`
/// sources serve only as further starting points.
void search(const Window& window, const Sources& earlier, Meter& meter, Structure& structure,
            Scene& scene);

} // namespace amlss::linear
