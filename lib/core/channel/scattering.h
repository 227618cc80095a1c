// Clarke's model of a fading path: many equal rays, which leave the moving source in all
// directions.
#pragma once

#include "core/channel/channel_kernels.h"

#include <random>

namespace amlss
{

/// In (0, 1). The standard distributions differ between libraries.
double uniform(std::mt19937_64& random);

/// Gains of unit power, which depend only on the seed and on how far the source has travelled.
class Scattering
{
public:
    Scattering(int num_antennas, std::seed_seq&& seed);

    /// The RMS width of a Laplacian of arrival angles. At infinity each antenna has its own rays.
    void set_spread(double degrees);

    /// `place` is the antenna's position: along the path's direction, plus j times across it. It
    /// and `travelled` are in wavelengths.
    Complex gain(int antenna, Complex place, double travelled) const
    {
        return sum_rays(rays_[independent_ ? antenna : 0], arrivals_, place, travelled);
    }

private:
    std::vector<Rays> rays_;
    std::array<double, kRays> deviations_; // of the arrival angles, at unit RMS
    Arrivals arrivals_{};
    bool independent_ = true;
};

} // namespace amlss
