#pragma once

#include "core/numerics/transforms.h"

namespace amlss::linear
{

/// The most of a pulse-shaped signal's power that can be noise and interference: what blurs its
/// rings at the symbol instants, and all that lies outside its band. It is 1 without a symbol
/// clock.
double error_proven_by_clock(kernels::Plane y, size_t length, Transforms& transforms);

} // namespace amlss::linear
