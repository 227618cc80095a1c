#pragma once

#include "core/kernels/planes.h"

namespace amlss::kernels
{

/// y = sum over k of weights[k] x[k], for a padded `length`. The x need no alignment.
void combine(const Sample* weights, const Plane* x, int count, Plane y,
             size_t length);

} // namespace amlss::kernels
