// Turns the learner's state into what users see.
#pragma once

#include "core/engine.h"
#include "core/linear/roster.h"
#include "core/linear/beams.h"

namespace amlss::linear
{

/// Fills in which ports are active, and their weights.
void report_beams(const Beams& beams, Status& status);

/// Fills in the rest. `tracking` says that the scene, not the roster, has the newest estimates.
void report_sources(const Layout& layout, const Scene& scene, const Roster& roster, bool tracking,
                    bool also_absent, Status& status);

} // namespace amlss::linear
