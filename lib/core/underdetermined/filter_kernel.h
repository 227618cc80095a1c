// The sample loops of linear prediction. They read and write whole vectors.
#pragma once

#include "core/types.h"

namespace amlss::underdetermined
{

/// The sum of s[t + lag] conj(s[t]) over t from 0 to `count`.
Sample correlate(const Sample* s, int count, int lag);

/// out[t] = sum of taps[k] s[t + k], for t from 0 to `count`.
void filter(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out);

} // namespace amlss::underdetermined
