// What the samples show of each port.
#pragma once

#include "core/lock.h"
#include "core/scene/combiner.h"

namespace amlss::linear
{

/// The power of output i in the raw samples, at its usual level.
double raw_power(const Scene& scene, const Combiner& combiner, int i);

Claim claim_of(const Scene& scene, const Combiner& combiner, int i, bool moving);

/// Inputs that are faulty, or hear far less than the others, by antenna.
std::vector<int> bad_antennas(const Scene& scene, int num_antennas);

} // namespace amlss::linear
