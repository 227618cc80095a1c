// The vocabulary of the core.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace amlss
{

using Sample = std::complex<float>;
using Complex = std::complex<double>;

/// One pointer for each channel.
using Inputs = const Sample* const*;
using Outputs = Sample* const*;

/// A matrix as users give and get it: a list of rows.
using Rows = std::vector<std::vector<Sample>>;

constexpr int kMaxAntennas = 32;

/// A port for each antenna, and one for the rest.
constexpr int kMaxOutputs = kMaxAntennas + 1;

/// No separated sample is larger in either part: receivers downstream hang on level jumps.
constexpr float kOutputLimit = 22;

} // namespace amlss
