#pragma once

#include "core/linear/roster.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

/// The samples' worth of trust in the moments of a recalled scene.
constexpr double kRecalledCount = 1024;

/// Tries to explain a short window by the roster's settled sources alone, as when one pauses or
/// returns. Their old columns are far more exact than the window's would be.
///
/// `scene` comes in as it last held, with noise `level`, and is replaced on success.
bool recall(const Window& window, const Roster& roster, double level, Structure& structure,
            Scene& scene);

} // namespace amlss::linear
