// Loops on streams as radios deliver them: interleaved, of any length and alignment.
#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// out[r] = weights[r][0] + sum over k of weights[r][1 + k] in[k], for `count` samples.
/// Inputs that are not finite count as zero, and the outputs are clipped to kOutputLimit.
/// A sample's result does not depend on its place in the call.
void beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count);

/// The samples that the watchdog looks at together.
constexpr int kProbeLength = 8;

struct Band {
    float low;
    float high;
};

/// The first of `num_probes` groups of kProbeLength samples in which the power of half or more
/// lies outside the band, or `num_probes`. Adds the powers, capped at the top of the band, to the
/// 2 kProbeLength `power_sums`, each twice.
int first_stray_probe(const Sample* samples, int num_probes, Band band, float* power_sums);

} // namespace amlss::kernels
