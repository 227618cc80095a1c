#include "core/underdetermined/model.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLargestGain = 1e37;   // fits a float
constexpr double kImpulseLevel = 30;    // power over the mean at which a sample is clipped
constexpr double kAntennaFloor = 1e-4;  // the least scaled power: keeps a dead antenna harmless
constexpr int kOrthogonalisations = 12; // enough for a random matrix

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
    for (int round = 0; round < 4; ++round) {
        double sum = 0;
        for (int t = 0; t < count; ++t)
            sum += finite(x[t]) ? std::min(std::norm(Complex(x[t])), kImpulseLevel * power) : 0;
        power = sum / used;
    }
    return power;
}

Small floored_covariance(const Evidence& evidence)
{
    Small covariance = evidence.xx / evidence.count;
    covariance.diagonal().array() += kAntennaFloor * covariance.diagonal().real().maxCoeff();
    return covariance;
}
} // namespace

void Evidence::merge(double kept, const Evidence& fresh)
{
    count = kept * count + fresh.count;
    log_likelihood = kept * log_likelihood + fresh.log_likelihood;
    xx = kept * xx + fresh.xx;
    for (int i = 0; i < kMaxSources; ++i) {
        recovered[i] = kept * recovered[i] + fresh.recovered[i];
        missed[i] = kept * missed[i] + fresh.missed[i];
    }
}

Model::Model(int antennas, int sources, bool real, const Plan& plan)
    : antennas(antennas), sources(sources), real(real), plan(plan), gains_{},
      mixing_(Small::Zero(antennas, sources))
{
}

Small Model::mixing() const
{
    Small unscaled = mixing_;
    for (int a = 0; a < antennas; ++a)
        unscaled.row(a) *= gains_[a] > 0 ? 1.0 / gains_[a] : 0;
    return unscaled;
}

double Model::gain(const Evidence& evidence) const
{
    if (evidence.count <= 0)
        return 0;
    const double gaussian = -log_volume(whitener(floored_covariance(evidence))) - antennas;
    return evidence.log_likelihood / evidence.count - dimension() * gaussian;
}

double Model::coherence(const Evidence& evidence) const
{
    if (evidence.count <= 0)
        return 0;
    const Small covariance = floored_covariance(evidence);
    const Small independent = covariance.diagonal().asDiagonal();
    return dimension() * (log_volume(whitener(independent)) - log_volume(whitener(covariance)));
}

double Model::fit(const Evidence& evidence) const
{
    const double signal_dimensions = dimension() * std::min(antennas, sources);
    return 1 - std::exp(-std::max(gain(evidence), 0.0) / signal_dimensions);
}

Small Model::measure(const Span& window)
{
    for (int a = 0; a < antennas; ++a) {
        const double power = robust_power(window.x[a], window.count);
        gains_[a] = power > 0 ? float(std::min(1 / std::sqrt(power), kLargestGain)) : 0;
    }
    Small covariance = Small::Zero(antennas, antennas);
    Column x(antennas);
    int used = 0;
    for (int t = 0; t < window.count; ++t) {
        for (int a = 0; a < antennas; ++a)
            x[a] = Complex(window.x[a][t]) * double(gains_[a]);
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

Small Model::random_mixing(const Small& covariance, double explained)
{
    const Small colour = cholesky(covariance);
    Small white(antennas, sources);
    for (Complex& entry : white.reshaped())
        entry = random_gaussian();
    if (sources < antennas) // lean towards the signal subspace
        white = inner(colour, product(colour, white));
    white.colwise().normalize();
    white.normalize();
    for (int round = 0; round < kOrthogonalisations; ++round)
        white = 1.5 * white - 0.5 * product(outer(white, white), white);
    return std::sqrt(explained) * product(colour, white);
}

Complex Model::random_gaussian()
{
    // Not std::normal_distribution, whose draws differ between standard libraries.
    const double radius = std::sqrt(-std::log(1 - random_uniform()));
    const Complex value = std::polar(radius, 2 * M_PI * random_uniform());
    return real ? Complex(M_SQRT2 * value.real()) : value;
}

} // namespace amlss::underdetermined
