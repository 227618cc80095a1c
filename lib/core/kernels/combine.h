#pragma once

#include "core/kernels/planes.h"

namespace amlss::kernels
{

/// y = sum over k of weights[k] x[k], for a padded `length`. The x need no alignment.
void combine(const Sample* weights, const Plane* x, int count, Plane y, size_t length);

/// sums[k] = sum over t of a(t + k) conj(b(t)), for k below `lags` and a padded `length`.
void correlate_lags(Plane a, Plane b, int lags, size_t length, Complex* sums);

} // namespace amlss::kernels
