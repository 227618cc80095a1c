// The matrix algebra between a rule's samples.
#pragma once

#include "core/numerics/eigenvectors.h"

namespace amlss::rules
{

/// On the stack, so that a running rule allocates nothing.
using SmallMatrix =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxAntennas, kMaxAntennas>;

SmallMatrix product(const SmallMatrix& a, const SmallMatrix& b);

/// Functions of the singular values of matrices that have `rows` rows, and no fewer columns. They
/// allocate nothing.
class SingularValues
{
public:
    explicit SingularValues(int rows) : gram_(rows, rows), axes_(rows) {}

    /// Directions that are lost in a float's rounding count as absent.
    SmallMatrix pseudo_inverse(const SmallMatrix& wide);

    /// The same with no singular value above `limit`.
    SmallMatrix capped(const SmallMatrix& wide, double limit);

private:
    /// Multiplies each singular direction by `gain` of its squared singular value.
    template <typename Gain>
    SmallMatrix rescaled(const SmallMatrix& wide, Gain&& gain);

    Matrix gram_;
    linear::Eigenvectors axes_;
};

/// Weights that whiten the strongest directions of the snapshots, despite impulses.
SmallMatrix whitener(Matrix snapshots, int num_sources);

} // namespace amlss::rules
