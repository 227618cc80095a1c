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

/// What the powers in a probe should be. Each sample of a probe also feeds a quick and a slow
/// running mean, which show changes too small for one probe.
struct Expectation {
    Band each;        ///< Half of a probe's samples outside this is an alarm.
    Band mean;        ///< So are three quarters of the running means outside this.
    float slow_limit; ///< And three quarters of the slow ones above this.
    float centre;     ///< The running means are of the distance of the power from this.
    float means[2 * kProbeLength],
        slow_means[2 * kProbeLength]; ///< Each twice, as a sample's parts are.
};

/// The first of `num_probes` groups of kProbeLength samples to raise an alarm, or `num_probes`.
int first_alarm(const Sample* samples, int num_probes, Expectation& expectation);

} // namespace amlss::kernels
