#include "core/channel/scattering.h"

#include <cmath>

namespace amlss
{

namespace
{
/// One draw from each of kRays equal parts of (0, 1), so that even one run shows the distribution.
double stratified(size_t ray, std::mt19937_64& random)
{
    return (ray + uniform(random)) / kRays;
}

double laplacian_quantile(double share)
{
    return M_SQRT1_2 * (share < 0.5 ? std::log(2 * share) : -std::log(2 - 2 * share + 0x1p-53));
}
} // namespace

double uniform(std::mt19937_64& random)
{
    return std::ldexp((random() >> 12) + 0.5, -52);
}

Scattering::Scattering(int num_antennas, std::seed_seq&& seed) : rays_(num_antennas)
{
    std::mt19937_64 random(seed);
    for (size_t ray = 0; ray < kRays; ++ray) { // shuffled, so that angle and shift are unrelated
        deviations_[ray] = laplacian_quantile(stratified(ray, random));
        std::swap(deviations_[ray], deviations_[random() % (ray + 1)]);
    }
    for (Rays& rays : rays_)
        for (size_t ray = 0; ray < kRays; ++ray) {
            rays.phases[ray] = uniform(random);
            rays.shifts[ray] = std::cos(M_PI * stratified(ray, random));
        }
}

void Scattering::set_spread(double degrees)
{
    independent_ = std::isinf(degrees);
    for (size_t ray = 0; ray < kRays; ++ray) {
        const Complex arrival =
            independent_ ? 0 : std::polar(1.0, deviations_[ray] * degrees * M_PI / 180);
        arrivals_.cosines[ray] = arrival.real();
        arrivals_.sines[ray] = arrival.imag();
    }
}

} // namespace amlss
