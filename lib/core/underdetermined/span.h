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

} // namespace amlss::underdetermined
