// The filter bank's sample loops.
#pragma once

#include "core/types.h"

namespace amlss::wideband
{

/// out = gains in, with zero for each part that is not finite or would overflow a transform.
/// Returns the largest part of the output.
float apply_taper(const Sample* in, const float* gains, int count, Sample* out);

/// powers += |scale in|^2
void add_powers(const Sample* in, float scale, int count, float* powers);

/// sum += gain in
void add_scaled(const Sample* in, Sample gain, int count, Sample* sum);

/// Limits each part to kOutputLimit, and makes NaN zero.
void limit(Sample* samples, int count);

} // namespace amlss::wideband
