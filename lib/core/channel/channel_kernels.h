// The simulator's sample loops. All buffers are padded, except the output of `mix`.
#pragma once

#include "core/types.h"

namespace amlss
{

/// Sixteen xoshiro128+ generators, however wide the vectors are, so that a seed means one noise.
struct NoiseState {
    static constexpr size_t kStreams = 16;
    uint32_t words[4][kStreams];
};

/// Complex Gaussian noise of unit power, out to 6.6 deviations. `count` is a multiple of 16.
void draw_noise(NoiseState& state, Sample* out, size_t count);

/// out[t] = offset + noise_gain * noise[t] + the sum of (gains + (first + t) * slopes) * paths[t]
struct Mixture {
    Inputs paths;
    size_t num_paths;
    const Sample* gains;
    const Sample* slopes; ///< Null in a still scene.
    size_t first;
    const Sample* noise;
    float noise_gain = 0;
    Sample offset = 0;
};
void mix(const Mixture& mixture, Sample* out, size_t count);

} // namespace amlss
