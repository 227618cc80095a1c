#pragma once

#include "core/scoring/matcher.h"

namespace amlss::scoring
{

/// Scores whole signals that start at time 0. Each source gets one port for all of its length.
/// `resolved` is null, or starts as zeros; see Matcher::score.
std::vector<Score> score_record(const Matcher::Signals& sent, const Matcher::Signals& ports,
                                Options options, Outputs resolved);

} // namespace amlss::scoring
