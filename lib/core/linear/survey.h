// Weighs a fresh search against the scene being tracked.
#pragma once

#include "core/linear/scene.h"

namespace amlss::linear
{

/// Whether a search might find more than the tracker can: a port is not locked, or there are axes
/// on which a source could rise unnoticed.
bool is_doubtful(const Scene& scene);

/// Whether the search found a source that the tracked scene lacks, or shows one to be false.
bool improves_on(const Scene& found, const Scene& tracked);

/// Gives each found source the free weights of its tracked self, where those are more exact.
void inherit(Scene& found, const Scene& tracked);

} // namespace amlss::linear
