// The matrix algebra between a rule's samples.
#pragma once

#include "core/matrix.h"

namespace amlss::rules
{

/// On the stack, so that a running rule allocates nothing.
using SmallMatrix =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxAntennas, kMaxAntennas>;
using SmallVector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxAntennas, 1>;

/// Of a Hermitian matrix, the largest first.
struct Spectrum {
    explicit Spectrum(const SmallMatrix& hermitian);
    SmallVector values;
    SmallMatrix vectors;
};

SmallMatrix product(const SmallMatrix& a, const SmallMatrix& b);

/// Directions that are lost in a float's rounding count as absent.
SmallMatrix pseudo_inverse(const SmallMatrix& matrix);

/// The same with no singular value above `limit`.
SmallMatrix capped(const SmallMatrix& wide, double limit);

/// Weights that whiten the strongest directions of the snapshots (columns), despite impulses.
SmallMatrix whitener(Matrix snapshots, int num_sources);

} // namespace amlss::rules
