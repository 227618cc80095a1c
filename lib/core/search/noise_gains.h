// Real antennas differ in gain, and so in noise.
#pragma once

#include "core/scene/meter.h"
#include "core/search/subspace.h"

namespace amlss::linear
{

/// Gains under which some of the scene's Gaussians are no more than noise; empty if there are none.
RealVector gains_without_gaussians(const Subspace& subspace, const Scene& scene);

/// One step towards the likeliest gains, from the floor's own moments and from what the sources'
/// scores show of it in their outputs. It is empty if the scene's gains are as good as any.
RealVector likelier_gains(const Window& window, Scene scene, Meter& meter);

} // namespace amlss::linear
