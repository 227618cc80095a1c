// The recent samples on which a method's outputs are judged.
#pragma once

#include "core/matrix.h"

namespace amlss::audit
{

/// Inputs and the outputs that were made of them, without the samples at which every output is
/// silent. Each column has unit power, or is zero.
struct Stretch {
    static constexpr int kBlocks = 16;  // their spread gives a mean's error to a fifth
    static constexpr int kFewest = 128; // samples; fourth moments of fewer say nothing

    Stretch(Inputs in, int antennas, Inputs out, int ports, int count);

    /// A multiple of kBlocks; 0 if there are too few.
    int count() const { return x.rows(); }
    int live_antennas() const { return (x_levels.array() > 0).count(); }

    Eigen::MatrixXcf x, y;         ///< Samples x antennas, and samples x ports.
    RealVector x_levels, y_levels; ///< The root-mean-square sizes that they had.
    Matrix covariance;             ///< Of `x`.
};

/// The sum of a b^H over the rows from `first` on.
Matrix sum_of_products(const Eigen::MatrixXcf& a, const Eigen::MatrixXcf& b, int first, int count);

} // namespace amlss::audit
