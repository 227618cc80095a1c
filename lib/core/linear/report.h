// Turns the learner's state into what users see.
#pragma once

#include "core/linear/roster.h"
#include "core/linear/schedule.h"

namespace amlss::linear
{

/// Fills in which ports are active, and their weights.
void report_beams(const Layout& layout, const Beams& beams, Status& status);

/// Fills in the rest. `tracking` says that the scene, not the roster, has the newest estimates.
void report_sources(const Layout& layout, const Scene& scene, const Roster& roster, bool tracking,
                    bool also_absent, Status& status);

/// For each port, the column of the source that its beam hears in samples with these moments.
Matrix columns_of(const Beams& beams, const Matrix& moments);

} // namespace amlss::linear
