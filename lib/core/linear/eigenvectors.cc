#include "core/linear/eigenvectors.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace amlss::linear
{

Eigenvectors::Eigenvectors(int size) : values_(size), vectors_(size, size) {}

void Eigenvectors::compute(const Matrix& hermitian)
{
    const auto take = [&](const auto& solver) {
        values_ = solver.eigenvalues().reverse();
        vectors_ = solver.eigenvectors().rowwise().reverse();
    };
    using Bounded =
        Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxAntennas, kMaxAntennas>;
    if (hermitian.rows() <= kMaxAntennas)
        take(Eigen::SelfAdjointEigenSolver<Bounded>(hermitian));
    else
        take(Eigen::SelfAdjointEigenSolver<Matrix>(hermitian));
}

Matrix orthogonal_complement(const Matrix& columns)
{
    Eigenvectors axes(columns.rows());
    axes.compute(columns * columns.adjoint());
    return axes.vectors().rightCols(columns.rows() - columns.cols());
}

Matrix solve_positive(const Matrix& a, const Matrix& b)
{
    return a.llt().solve(b);
}

} // namespace amlss::linear
