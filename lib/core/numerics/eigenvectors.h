// Eigen's decompositions, instantiated in one file because they are slow to compile.
#pragma once

#include "core/matrix.h"

namespace amlss::linear
{

/// Of Hermitian matrices of one size, largest value first. Up to a size of kMaxAntennas it does
/// not allocate. A real matrix gives real vectors.
class Eigenvectors
{
public:
    explicit Eigenvectors(int size);
    void compute(const Matrix& hermitian);
    const RealVector& values() const { return values_; }
    const Matrix& vectors() const { return vectors_; }

private:
    RealVector values_;
    Matrix vectors_;
};

/// Orthonormal columns that are orthogonal to the given ones.
Matrix orthogonal_complement(const Matrix& columns);

/// Fills the upper triangle of `whitening` so that whitening^H moments whitening is the identity,
/// from the upper triangle of `moments`. Rows with no power get no weight. It does not allocate.
void whiten(const Eigen::Ref<const Matrix>& moments, Eigen::Ref<Matrix> whitening);

/// Solves a x = b for a Hermitian, positive definite a.
Matrix solve_positive(const Matrix& a, const Matrix& b);

} // namespace amlss::linear
