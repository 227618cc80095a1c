// The sample loops of delays, in time and in frequency.
#pragma once

#include "core/types.h"

namespace amlss
{

/// Samples that a kernel may touch past the end of a padded buffer: eight of the widest vectors.
constexpr size_t kPadding = 64;

constexpr size_t kFilterTaps = 32;

/// Copies, with 0 for each part that is not finite or that later gains could overflow.
void copy_finite(const Sample* in, Sample* out, size_t count);

/// out[t] = the sum of taps[k] * in[t + k], over kFilterTaps. `in` is padded.
void filter(const Sample* in, const float* taps, Sample* out, size_t count);

/// out[t] = in[t] * start * turns[t]. All are padded, or `count` is a multiple of 16.
void rotate(const Sample* in, Sample start, const Sample* turns, Sample* out, size_t count);

} // namespace amlss
