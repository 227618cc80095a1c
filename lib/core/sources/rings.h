#pragma once

#include "core/kernels/planes.h"

#include <array>

namespace amlss::linear
{

/// The distribution of a unit-power signal's amplitude.
class Rings
{
public:
    /// Samples that are exactly zero are gaps.
    Rings(kernels::Plane y, size_t length, bool real);

    /// The log-likelihood of a sample, over that of a Gaussian's, less what chance gives to samples
    /// of this span.
    double gain(double span) const;

    /// The most of its power that can be noise and interference, or its rings would be wider.
    double error_by_edges() const;

    /// One ring beside a weak signal has sharp edges too. So a signal with a steadier envelope than
    /// any QAM's has this error at least.
    double least_error() const;

private:
    /// Amplitudes from 0 to 2, in bins that resolve noise 36 dB down. One more takes all beyond.
    static constexpr int kBins = 256;

    std::array<float, kBins + 1> counts_{};
    double count_ = 0;
    bool real_;
};

} // namespace amlss::linear
