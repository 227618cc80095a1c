// The loops over a window of samples or its spectrum. Unless stated, `count` is a multiple of 16.
#pragma once

#include "core/types.h"

namespace amlss::alignment
{

/// Takes `centre` from all samples but zeros, which are gaps, and divides them by `limit` or by
/// their larger part if that is more. Returns their sum.
Sample clip(Sample* samples, Sample centre, float limit, size_t count);

/// samples[t] = (samples[t] - offset) * weights[t]. Returns their energy.
float weigh(Sample* samples, Sample offset, const float* weights, size_t count);

/// out[t] = a[t] * conj(b[t]). Returns its energy.
float multiply_conjugate(const Sample* a, const Sample* b, Sample* out, size_t count);

/// sums[t] += gain * |samples[t]|^2
void add_power(const Sample* samples, float gain, float* sums, size_t count);

/// The lower triangle of sums[i + j * channels] = the sum of x[i][t] * conj(x[j][t]), for any
/// `count`. Channels start `stride` samples apart, and are read up to a multiple of 16.
void covariance(const Sample* x, int channels, size_t stride, size_t count, Complex* sums);

} // namespace amlss::alignment
