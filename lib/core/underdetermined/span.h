// What the models and their vector kernels exchange.
#pragma once

#include "core/channels.h"

namespace amlss::underdetermined
{

/// Every small matrix is cleared at its full size, so a higher limit slows all arrays down.
constexpr int kMostAntennas = 16;
constexpr int kMostSources = 12;

/// The widest vector, in floats. Kernels read and write whole vectors, so buffers have this slack.
constexpr int kMaxLanes = 16;

/// Samples of all antennas as they came in, NaN included. The model's margin is readable on both
/// sides.
struct Span {
    std::array<const Sample*, kMaxAntennas> x;
    int antennas;
    int count;
    int64_t time; ///< Of the first sample, in the stream.

    Span part(int first, int length) const
    {
        return {advanced(x.data(), antennas, first), antennas, length, time + first};
    }
};

using PerSource = std::array<double, kMostSources>;
using PerAntenna = std::array<double, kMostAntennas>;

/// Per antenna, the factor that brings its samples to about unit power.
using Gains = std::array<float, kMostAntennas>;

/// Entries beyond the sizes in use are undefined.
template <typename Entry, int Rows, int Columns>
using Table = std::array<std::array<Entry, Columns>, Rows>;

/// Clips samples to the engines' limit. NaN cannot pass.
inline void limit(Sample* samples, int count)
{
    float* const parts = reinterpret_cast<float*>(samples);
    for (int index = 0; index < 2 * count; ++index) {
        const float raised = parts[index] > -kOutputLimit ? parts[index] : -kOutputLimit;
        parts[index] = raised < kOutputLimit ? raised : kOutputLimit;
    }
}

/// Rows of floats, with a whole vector of slack before and after each.
class Planes
{
public:
    Planes(int rows, int length)
        : stride_(size_t(length + 3 * kMaxLanes - 1) / kMaxLanes * kMaxLanes),
          values_(rows * stride_ + kMaxLanes)
    {
    }
    float* operator[](int row) { return values_.data() + kMaxLanes + row * stride_; }
    const float* operator[](int row) const { return values_.data() + kMaxLanes + row * stride_; }

private:
    size_t stride_;
    std::vector<float> values_;
};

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
