#include "core/linear/sharing.h"

#include "core/kernels/second_order.h"

namespace amlss::linear
{

namespace
{
/// Sources that take turns have a negative cross-cumulant too, but a higher kurtosis than this.
constexpr double kMostMixedKurtosis = 1.85;

/// The cumulant must exceed a share of 10% in both outputs, and what chance gives.
constexpr double kLeastOpposed = 0.01, kOpposedSigmas = 3;

/// Lags at which symbols are forgotten, spaced unevenly so as to fall in step with no clock.
constexpr int kFarLags[] = {32, 33, 35, 38, 42, 47, 53, 60, 68, 77, 87, 98, 110};

/// A signal has no ripple unless successive samples have at least this squared correlation.
constexpr double kOversampled = 0.01;

/// So few lags give the size of a ripple only to within this share.
constexpr double kRippleDoubt = 0.4;

/// An output's power, less its mean, and the part of that which repeats with a symbol clock.
/// Pulse-shaped signals of one symbol rate ripple together without sharing anything.
struct Envelope {
    Envelope(const Window& window, kernels::Plane y);
    Eigen::VectorXf power, ripple;
};

Envelope::Envelope(const Window& window, kernels::Plane y)
{
    using Samples = Eigen::Map<const Eigen::ArrayXf>;
    const Eigen::Index length = window.length();
    power = Samples(y.re, length).square() + Samples(y.im, length).square() -
            Samples(window.samples()[0].re, length);
    ripple.setZero(length);
    const Complex successive = kernels::lagged_correlation(y, y, 1, 0, window.padded());
    if (length < 2 * *std::rbegin(kFarLags) ||
        std::norm(successive / window.count()) < kOversampled)
        return;
    // At far lags the autocovariance is the ripple's cosine alone, so it is a filter for it.
    double squares = 1e-30;
    for (const Eigen::Index lag : kFarLags) {
        const Eigen::Index span = length - lag;
        const float covariance = power.head(span).dot(power.tail(span)) / span;
        const float tap = covariance * length / span;
        ripple.head(span) += tap * power.tail(span);
        ripple.tail(span) += tap * power.head(span);
        squares += covariance * covariance;
    }
    ripple *= 1 / std::sqrt(2 * squares * std::size(kFarLags));
}

/// The lowest covariance that their ripples may cause.
double common_ripple(const Envelope& a, const Envelope& b)
{
    const double common = (a.ripple.dot(b.power) + b.ripple.dot(a.power)) / (2 * a.power.size());
    return common - kRippleDoubt * std::abs(common);
}
} // namespace

void measure_sharing(const Window& window, Meter& meter, Sources& sources)
{
    if (sources.size() < 2)
        return;
    meter.listen(window, sources);
    std::vector<Envelope> envelopes;
    for (size_t i = 0; i < sources.size(); ++i)
        envelopes.emplace_back(window, meter.output(i));
    RealVector opposed = RealVector::Zero(sources.size()), variance = opposed;
    for (size_t i = 0; i < sources.size(); ++i)
        for (size_t j = 0; j < i; ++j) {
            const Source &a = sources[i], &b = sources[j];
            if (std::max(kurtosis(a.history), kurtosis(b.history)) > kMostMixedKurtosis)
                continue;
            const double covariance = envelopes[i].power.dot(envelopes[j].power) / window.count();
            const double direct = std::norm(a.weights.dot(window.moments() * b.weights));
            const double chance = (kurtosis(a.history) - 1) * (kurtosis(b.history) - 1) *
                                  std::max(a.colour, b.colour) / window.count();
            const double cumulant = covariance - common_ripple(envelopes[i], envelopes[j]) -
                                    direct + 2 * a.noise_odds() * b.noise_odds();
            for (const size_t k : {i, j}) {
                opposed[k] -= cumulant;
                variance[k] += chance;
            }
        }
    for (size_t i = 0; i < sources.size(); ++i)
        // A thin ring has no room for a second signal.
        if (opposed[i] > kLeastOpposed + kOpposedSigmas * std::sqrt(variance[i]))
            sources[i].shared = std::min(std::sqrt(opposed[i]), kurtosis(sources[i].history) - 1);
}

} // namespace amlss::linear
