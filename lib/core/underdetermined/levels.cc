#include "core/underdetermined/levels.h"

#include <algorithm>
#include <cstring>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLargestGain = 1e37;  // fits a float, with room to equalise the antennas
constexpr double kImpulseLevel = 30;   // power over the mean at which a sample is clipped
constexpr double kAntennaFloor = 1e-4; // keeps the covariance invertible if an antenna is dead
constexpr int kRounds = 4;             // each may raise the estimate by nearly that factor

/// What std::ilogb gives for the sample's power, without the cost of a call.
int octave_of_power(Sample value)
{
    constexpr int kMantissaBits = 52, kBias = 1023;
    const double power = std::norm(Complex(value));
    uint64_t bits;
    std::memcpy(&bits, &power, sizeof bits);
    return int(bits >> kMantissaBits) - kBias;
}

/// The mean power of the finite, non-zero samples. It is sought upwards from their geometric
/// mean, so that impulses of any size hardly count.
double robust_power(const Sample* x, int count)
{
    int64_t octaves = 0;
    int used = 0;
    for (int t = 0; t < count; ++t) {
        if (is_usable(x[t])) {
            octaves += octave_of_power(x[t]);
            ++used;
        }
    }
    if (!used)
        return 0;
    double power = std::exp2(double(octaves) / used);
    for (int round = 0; round < kRounds; ++round) {
        const double highest = kImpulseLevel * power;
        double sum = 0;
        for (int t = 0; t < count; ++t) {
            const double own = std::norm(Complex(x[t]));
            sum += own < HUGE_VAL ? std::min(own, highest) : 0;
        }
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
        double power = 0;
        for (int a = 0; a < antennas; ++a) {
            x[a] = gains[a] > 0 ? Complex(span.x[a][t]) * double(gains[a]) : 0;
            power += std::norm(x[a]);
        }
        if (!(power > 0 && power < kImpulseLevel * antennas))
            continue;
        for (int a = 0; a < antennas; ++a)
            for (int b = 0; b < antennas; ++b)
                covariance(b, a) += x[b] * std::conj(x[a]);
        ++used;
    }
    covariance /= std::max(used, 1);
    covariance.diagonal().array() += kAntennaFloor;
    return covariance;
}

} // namespace amlss::underdetermined
