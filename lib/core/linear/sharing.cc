#include "core/linear/sharing.h"

namespace amlss::linear
{

namespace
{
/// Sources that take turns have a negative cross-cumulant too, but a higher kurtosis than this.
constexpr double kMostMixedKurtosis = 1.85;

/// The cumulant must exceed what a shared symbol clock can cause, and what chance gives.
constexpr double kLeastOpposed = 0.01, kOpposedSigmas = 3;
} // namespace

void measure_sharing(const Window& window, Meter& meter, Sources& sources)
{
    meter.listen(window, sources);
    RealVector opposed = RealVector::Zero(sources.size()), variance = opposed;
    for (size_t i = 0; i < sources.size(); ++i)
        for (size_t j = 0; j < i; ++j) {
            const Source &a = sources[i], &b = sources[j];
            if (std::max(kurtosis(a.history), kurtosis(b.history)) > kMostMixedKurtosis)
                continue;
            const double moment = kernels::pair_cumulants(meter.output(i), meter.output(j),
                                                          window.padded(), window.count())
                                      .mean_pq;
            const double direct = std::norm(a.weights.dot(window.moments() * b.weights));
            for (const size_t k : {i, j}) {
                opposed[k] += 1 + direct - moment - 2 * a.noise_odds() * b.noise_odds();
                variance[k] += (kurtosis(a.history) - 1) * (kurtosis(b.history) - 1) *
                               std::max(a.colour, b.colour) / window.count();
            }
        }
    for (size_t i = 0; i < sources.size(); ++i)
        // A thin ring has no room for a second signal.
        if (opposed[i] > kLeastOpposed + kOpposedSigmas * std::sqrt(variance[i]))
            sources[i].shared = std::min(std::sqrt(opposed[i]), kurtosis(sources[i].history) - 1);
}

} // namespace amlss::linear
