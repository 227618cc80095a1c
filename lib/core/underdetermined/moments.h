// What the kernels for sources with a known alphabet take and give.
#pragma once

#include "core/underdetermined/span.h"

namespace amlss::underdetermined
{

/// Sums over the usable samples of a span, under the posterior of the sources s. Outliers count
/// for less.
struct Moments {
    float count;          ///< Samples that are finite and not all zero.
    float weight;         ///< The same, less the discount on outliers.
    float log_likelihood; ///< Less the model's constant terms.
    Table<Sample, kMostAntennas, kMostAntennas> xx;
    Table<Sample, kMostAntennas, kMostSources> xs;
    Table<Sample, kMostSources, kMostSources> ss;
    std::array<float, kMostSources> recovered; ///< The energy of the posterior means.
};

/// x = A s + noise, in the form that kernels use.
struct WhitenedChannel {
    int sources;
    Gains gains;
    Table<Sample, kMostAntennas, kMostAntennas> whitener; ///< Lower triangular; whitens the noise.
    Table<Sample, kMostSources, kMostAntennas> matched;   ///< Applied to the whitened samples.
};

} // namespace amlss::underdetermined
