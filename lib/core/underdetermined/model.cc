#include "core/underdetermined/model.h"

#include "core/underdetermined/levels.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr int kOrthogonalisations = 12; // enough for a random matrix

constexpr double kLoudest = 8;    // scaled power above which outputs near their limit
constexpr double kSoftest = 1e-3; // and below which the noise floors begin to matter
} // namespace

void Evidence::merge(double kept, const Evidence& fresh)
{
    count = kept * count + fresh.count;
    log_likelihood = kept * log_likelihood + fresh.log_likelihood;
    leftover = kept * leftover + fresh.leftover;
    xx = kept * xx + fresh.xx;
    for (int i = 0; i < kMostSources; ++i) {
        recovered[i] = kept * recovered[i] + fresh.recovered[i];
        missed[i] = kept * missed[i] + fresh.missed[i];
    }
}

Model::Model(int antennas, int sources, bool real, const Plan& plan)
    : antennas(antennas), sources(sources), real(real), plan(plan), gains_{},
      mixing_(Small::Zero(antennas, sources))
{
}

double Model::gain(const Evidence& evidence) const
{
    if (evidence.count <= 0)
        return 0;
    return evidence.log_likelihood / evidence.count - gaussian_log_likelihood(evidence, false);
}

double Model::coherence(const Evidence& evidence) const
{
    if (evidence.count <= 0)
        return 0;
    return gaussian_log_likelihood(evidence, false) - gaussian_log_likelihood(evidence, true);
}

/// With the model's own floor, so that a dead antenna favours neither.
double Model::gaussian_log_likelihood(const Evidence& evidence, bool independent) const
{
    Small covariance = independent ? Small(evidence.xx.diagonal().asDiagonal()) : evidence.xx;
    covariance /= evidence.count;
    covariance.diagonal().array() += plan.noise_floor;
    const Small half = whitener(covariance);
    return -dimension() * (log_volume(half) + antennas - plan.noise_floor * half.squaredNorm());
}

double Model::fit(const Evidence& evidence) const
{
    const double signal_dimensions = dimension() * std::min(antennas, sources);
    return 1 - std::exp(-std::max(gain(evidence), 0.0) / signal_dimensions);
}

bool Model::outdated_by(const Model& other) const
{
    for (int a = 0; a < antennas; ++a) {
        const double power = std::pow(double(gains_[a]) / other.gains_[a], 2);
        if (other.gains_[a] > 0 && (power > kLoudest || power < kSoftest))
            return true;
    }
    return false;
}

bool Model::outdated_by(const Evidence& evidence) const
{
    const double energy = evidence.xx.diagonal().real().maxCoeff();
    return energy > kLoudest * evidence.count || energy < kSoftest * evidence.count;
}

Small Model::measure(const Span& window)
{
    gains_ = unit_gains(window);
    return scaled_covariance(window, gains_);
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
        white = 1.5 * white - 0.5 * product(outer(white, white), white); // Newton-Schulz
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
