// The sample loops of a delay line.
#pragma once

#include "core/types.h"

namespace amlss
{

/// Samples that a kernel may read past the end of a padded buffer: four of the widest vectors.
constexpr size_t kPadding = 32;

/// Copies, with 0 for each part that is not finite or that later gains could overflow.
void copy_finite(const Sample* in, Sample* out, size_t count);

/// out[t] = the sum of taps[k] * in[t + k]. `in` is padded.
void filter(const Sample* in, const float* taps, size_t num_taps, Sample* out, size_t count);

} // namespace amlss
