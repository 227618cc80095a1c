// Eigen's decompositions, instantiated in one file because they are slow to compile.
#pragma once

#include "core/matrix.h"

#include <Eigen/Eigenvalues>

namespace amlss::linear
{

/// Of Hermitian matrices of one size, largest value first. A real matrix gives real vectors.
class Eigenvectors
{
public:
    explicit Eigenvectors(int size);
    void compute(const Matrix& hermitian);
    auto values() const { return solver_.eigenvalues().reverse(); }
    auto vectors() const { return solver_.eigenvectors().rowwise().reverse(); }

private:
    Eigen::SelfAdjointEigenSolver<Matrix> solver_;
};

/// Orthonormal columns that are orthogonal to the given ones.
Matrix orthogonal_complement(const Matrix& columns);

/// Solves a x = b for a Hermitian, positive definite a.
Matrix solve_positive(const Matrix& a, const Matrix& b);

} // namespace amlss::linear
