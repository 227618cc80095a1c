// The simulator's sample loops. All buffers are padded, except those of `mix` and `convert` that
// are put out.
#pragma once

#include "core/types.h"

#include <array>
#include <cmath>

namespace amlss
{

/// Sixteen xoshiro128+ generators, however wide the vectors are, so that a seed means one noise.
struct NoiseState {
    static constexpr size_t kStreams = 16;
    uint32_t words[4][kStreams];
};

/// Complex Gaussian noise of unit power, out to 6.6 deviations. `count` is a multiple of 16.
void draw_noise(NoiseState& state, Sample* out, size_t count);

/// start + slope t + bend t^2
struct GainCurve {
    Sample start, slope, bend;
};

/// out[t] = offset + noise_gain * noise[t] + the sum of gains(first + t) * paths[t]
struct Mixture {
    Inputs paths;
    size_t num_paths;
    const GainCurve* gains;
    bool moving; ///< Otherwise the gains stay at their start.
    size_t first;
    const Sample* noise;
    float noise_gain = 0;
    Sample offset = 0;
};
void mix(const Mixture& mixture, Sample* out, size_t count);

/// With this many, deep fades are within 1% as frequent as in a Gaussian process.
constexpr size_t kRays = 64;

struct Rays {
    double phases[kRays]; ///< In turns.
    double shifts[kRays]; ///< As shares of the largest Doppler shift.
};

/// Each ray's angle from its path's direction.
struct Arrivals {
    double cosines[kRays], sines[kRays];
};

/// See Scattering::gain.
Complex sum_rays(const Rays& rays, const Arrivals& arrivals, Complex place, double travelled);

/// A receiver's IQ imbalance, and then its ADC.
struct Converter {
    Sample quadrature = 1; ///< The gain and phase of Q's branch against I's.
    float full_scale = INFINITY;
    int bits = 0; ///< With 0 it only clips.

    bool is_ideal() const { return quadrature == 1.f && std::isinf(full_scale); }
};
void convert(const Converter& converter, Sample* samples, size_t count);

} // namespace amlss
