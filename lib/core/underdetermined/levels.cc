#include "core/underdetermined/levels.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLargestGain = 1e37;  // fits a float, with room to equalise the antennas
constexpr double kImpulseLevel = 30;   // power over the mean at which a sample is clipped
constexpr double kAntennaFloor = 1e-4; // keeps the covariance invertible if an antenna is dead
constexpr int kRounds = 4;             // each may raise the estimate by nearly that factor

bool finite(Sample value)
{
    return std::isfinite(value.real()) && std::isfinite(value.imag());
}

/// The mean power of the finite, non-zero samples. It is sought upwards from their geometric
/// mean, so that impulses of any size hardly count.
double robust_power(const Sample* x, int count)
{
    double octaves = 0;
    int used = 0;
    for (int t = 0; t < count; ++t) {
        if (finite(x[t]) && x[t] != Sample()) {
            octaves += std::ilogb(std::max(std::abs(x[t].real()), std::abs(x[t].imag())));
            ++used;
        }
    }
    if (!used)
        return 0;
    double power = std::exp2(2 * octaves / used);
    for (int round = 0; round < kRounds; ++round) {
        double sum = 0;
        for (int t = 0; t < count; ++t)
            sum += finite(x[t]) ? std::min(std::norm(Complex(x[t])), kImpulseLevel * power) : 0;
        power = sum / used;
    }
    return power;
}

} // namespace

Gains unit_gains(const Span& span)
{
    Gains gains{};
    for (int a = 0; a < span.antennas; ++a)
        if (const double power = robust_power(span.x[a], span.count); power > 0)
            gains[a] = float(std::min(1 / std::sqrt(power), kLargestGain));
    return gains;
}

Small scaled_covariance(const Span& span, const Gains& gains)
{
    const int antennas = span.antennas;
    Small covariance = Small::Zero(antennas, antennas);
    Column x(antennas);
    int used = 0;
    for (int t = 0; t < span.count; ++t) {
        for (int a = 0; a < antennas; ++a)
            x[a] = Complex(span.x[a][t]) * double(gains[a]);
        const double power = x.squaredNorm() / antennas;
        if (!(power > 0 && power < kImpulseLevel))
            continue;
        covariance += x.lazyProduct(x.adjoint());
        ++used;
    }
    covariance /= std::max(used, 1);
    covariance.diagonal().array() += kAntennaFloor;
    return covariance;
}

} // namespace amlss::underdetermined
