// Upper bounds on the noise in an output of unit power. With as many sources as inputs there is
// no floor to measure, and these are all that tells the SINR.
#pragma once

#include "core/linear/window.h"

namespace amlss::linear
{

/// White noise cannot lie above the lowest part of the spectrum.
double spectral_floor(const Window& window, kernels::Plane y);

/// Noise blurs the rings of PSK, QAM and keyed carriers; none can be thinner than it.
double ring_noise(const Window& window, kernels::Plane y);

} // namespace amlss::linear
