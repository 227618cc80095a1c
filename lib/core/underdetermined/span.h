// What the models and their vector kernels exchange.
#pragma once

#include "core/channels.h"

#include <algorithm>

namespace amlss::underdetermined
{

constexpr int kMaxSources = 12;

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

using PerSource = std::array<double, kMaxSources>;
using PerAntenna = std::array<double, kMaxAntennas>;

/// Per antenna, the factor that brings its samples to about unit power.
using Gains = std::array<float, kMaxAntennas>;

/// Entries beyond the sizes in use are undefined.
template <typename Entry, int Rows, int Columns>
using Table = std::array<std::array<Entry, Columns>, Rows>;

/// Within the engines' limit. NaN cannot pass.
inline Sample limited(Sample value)
{
    const auto clip = [](float part) {
        return std::min(kOutputLimit, std::max(-kOutputLimit, part));
    };
    return {clip(value.real()), clip(value.imag())};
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
    Table<Sample, kMaxAntennas, kMaxAntennas> xx;
    Table<Sample, kMaxAntennas, kMaxSources> xs;
    Table<Sample, kMaxSources, kMaxSources> ss;
    std::array<float, kMaxSources> recovered; ///< The energy of the posterior means.
};

/// x = A s + noise, in the form that kernels use.
struct WhitenedChannel {
    int sources;
    Gains gains;
    Table<Sample, kMaxAntennas, kMaxAntennas> whitener; ///< Lower triangular; whitens the noise.
    Table<Sample, kMaxSources, kMaxAntennas> matched;   ///< Applied to the whitened samples.
};

} // namespace amlss::underdetermined
