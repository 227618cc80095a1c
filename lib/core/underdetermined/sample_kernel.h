// How samples enter and leave the models.
#pragma once

#include "core/underdetermined/span.h"

namespace amlss::underdetermined
{

/// Writes the samples of `span`, scaled by `gains` and clipped, with zeros for those that are not
/// finite.
void scale_samples(const Span& span, const Gains& gains, Outputs out);

/// Writes `turn` times each sample, within kOutputLimit, and zero in place of NaN. Only `from`
/// needs slack.
void emit_samples(const Sample* from, Sample turn, int count, Sample* to);

} // namespace amlss::underdetermined
