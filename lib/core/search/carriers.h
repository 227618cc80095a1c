// Tells DC from the carriers of sources at 0 Hz.
#pragma once

#include "core/scene/meter.h"
#include "core/search/prior.h"

namespace amlss::linear
{

/// DC outlasts every source, so a new mean that lies along a slow source's column is that source's.
bool is_known_carrier(const Vector& mean, const Prior& prior);

/// A mean is the sources' own if it lies among them, and each is the simpler for it: on a line
/// through the origin, or on a ring around it. It is asked of the window without the mean.
bool is_carriers(const Vector& mean, Scene scene, Window& window, Meter& meter);

} // namespace amlss::linear
