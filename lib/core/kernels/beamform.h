// The weighted sum, on streams as radios deliver them: interleaved, of any length and alignment.
#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// out[r] = weights[r][0] + sum over k of weights[r][1 + k] in[k], for `count` samples.
/// Inputs that are not finite count as zero, and the outputs are clipped to `limit`.
/// A sample's result does not depend on its place in the call. No output may be an input.
void beamform(const Sample* weights, Inputs in, int num_inputs, Outputs out, int num_outputs,
              size_t count, float limit = kOutputLimit);

} // namespace amlss::kernels
