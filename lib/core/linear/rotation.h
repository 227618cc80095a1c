#pragma once

#include "core/linear/window.h"

namespace amlss::linear
{

/// Turns two outputs (a, b) into (cosine a + sine b, cosine b - conj(sine) a).
struct Rotation {
    double cosine;
    Complex sine;
    double strength; ///< What the best direction holds of the spread.
    double gain;     ///< How much more that is than the present direction holds.
};

/// The rotation that best diagonalises 2 x 2 matrices together. `spread` sums Re(h h^H) over
/// their Stokes vectors h = (m00 - m11, m01 + m10, j (m10 - m01)).
Rotation best_rotation(const Eigen::Matrix3d& spread, bool real);

/// Rotates the columns of `weights`, whose outputs are white, pair by pair until their
/// fourth-order cross-cumulants are least. It needs no starting guess and no score.
void rotate_to_independence(const Window& window, Matrix& weights, kernels::Planes& outputs);

} // namespace amlss::linear
