#pragma once

#include "core/matrix.h"

namespace amlss::linear
{

/// The log-likelihood of a window, to second order in a change of the columns from A to
/// A (1 + C) + D, where D is orthogonal to A.
struct Evidence {
    Matrix pull;          ///< The slope in C(i, j).
    RealMatrix stiffness; ///< The curvature in C(i, j),
    RealMatrix coupling;  ///< and between it and conj(C(j, i)).
    Matrix floor_pull;    ///< The same for each column of D.
    RealVector floor_stiffness;
    Vector offsets; ///< The constant that each score finds in its source, at unit level,
    RealVector offset_stiffness; ///< and one over the variance of that.

    void clear(int size)
    {
        pull.setZero(size, size);
        stiffness.setZero(size, size);
        coupling.setZero(size, size);
        offsets.setZero(size);
        offset_stiffness.setZero(size);
    }

    /// Adds what other samples say of the same columns.
    Evidence& operator+=(const Evidence& other);

    /// For the pair (C(i, j), conj(C(j, i))).
    Eigen::Vector2cd pull_on(int i, int j) const { return {pull(i, j), std::conj(pull(j, i))}; }
    Eigen::Matrix2d stiffness_of(int i, int j) const
    {
        const double shared = coupling(i, j) + coupling(j, i);
        return Eigen::Matrix2d{{stiffness(i, j), shared}, {shared, stiffness(j, i)}};
    }
};

/// The evidence for the columns' velocities, from two windows `apart` in time. It is as weak as
/// the weaker of them: a source that is heard in only one shows no motion.
Evidence velocity_between(const Evidence& early, const Evidence& late, double apart);

} // namespace amlss::linear
