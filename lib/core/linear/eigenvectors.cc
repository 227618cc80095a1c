#include "core/linear/eigenvectors.h"

#include <Eigen/Cholesky>

namespace amlss::linear
{

Eigenvectors::Eigenvectors(int size) : solver_(size) {}

void Eigenvectors::compute(const Matrix& hermitian)
{
    solver_.compute(hermitian);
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
