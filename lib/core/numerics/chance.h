// What chance explains. Every test of the separator has this one false-alarm rate.
#pragma once

#include <algorithm>
#include <cmath>

namespace amlss::linear
{

/// A test passes by chance less than once in exp(kSurprise) tries.
constexpr double kSurprise = 9;

inline bool is_within(double ratio, double factor)
{
    return ratio < factor && ratio * factor > 1;
}

/// The most log-likelihood that fitting this many complex parameters gains by chance: the
/// Laurent-Massart bound on a sum of unit exponentials.
inline double chance_gain(double parameters)
{
    return parameters + std::sqrt(2 * parameters * kSurprise) + kSurprise;
}

/// The most that the largest of `size` equal eigenvalues exceeds their mean, as a ratio, on `count`
/// independent samples: the Marchenko-Pastur edge, with room for its fluctuation.
inline double chance_spread(int size, double count)
{
    return std::pow(1 + (std::sqrt(size) + std::sqrt(kSurprise / 2)) / std::sqrt(count), 2);
}

/// The log-likelihood that two outputs hold one signal, from their squared correlation on `count`
/// independent samples. `noises` is the product of the shares of each that are noise, which they
/// may have in common anyway.
inline double one_signal_gain(double squared_correlation, double noises, double count)
{
    const double shared = std::min(squared_correlation - std::sqrt(noises), 1 - 1e-9);
    return shared > 1 / 3.0 ? -std::log(1 - shared) * count : 0;
}

/// The span of a signal with this squared correlation at lag 1: its samples per independent one.
inline double span_of(double squared_correlation)
{
    const double kept = std::clamp(squared_correlation, 1e-9, 1 - 3e-6); // a tone has no limit
    return std::max(1 + 2 * kept, std::sqrt(-M_PI / std::log(kept)));
}

} // namespace amlss::linear
