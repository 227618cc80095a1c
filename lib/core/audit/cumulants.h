// What the cumulants of two waveforms show of each one in the other.
#pragma once

#include "core/matrix.h"

namespace amlss::audit
{

/// A waveform of unit power from a Stretch, with the terms of its cumulants.
class Waveform
{
public:
    explicit Waveform(Eigen::VectorXcf samples);

    /// Whether its kurtosis is no more than chance and fitting give.
    bool gaussian() const { return gaussian_; }

    /// The share of one's power that is shown to be the other's source, or a third that both hold.
    double leak_with(const Waveform& other) const;

private:
    Eigen::VectorXcf samples_;
    Eigen::VectorXcf squares_; ///< s^2, less its local mean.
    Eigen::VectorXf ripple_;   ///< |s|^2, less its local mean.
    Eigen::VectorXcf cubic_;   ///< |s|^2 s, less its terms in s and its conjugate.
    double kurtosis_;
    bool gaussian_;
};

} // namespace amlss::audit
