#include "core/numerics/eigenvectors.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace amlss::linear
{

namespace
{
/// SelfAdjointEigenSolver would turn complex vectors by each of its real rotations. This turns real
/// ones.
template <int kMostSize>
void decompose(const Matrix& hermitian, RealVector& values, Matrix& vectors)
{
    constexpr int kAny = Eigen::Dynamic;
    using Complexes = Eigen::Matrix<Complex, kAny, kAny, 0, kMostSize, kMostSize>;
    using Reals = Eigen::Matrix<double, kAny, kAny, 0, kMostSize, kMostSize>;
    const double scale = hermitian.diagonal().real().cwiseAbs().sum() + 1e-300;
    const Eigen::Tridiagonalization<Complexes> reduced(hermitian * (1 / scale));
    Eigen::SelfAdjointEigenSolver<Reals> solver;
    solver.computeFromTridiagonal(reduced.diagonal(), reduced.subDiagonal());
    values = scale * solver.eigenvalues().reverse();
    const Complexes basis = reduced.matrixQ();
    // Interleaved parts make this a product of real matrices.
    const Eigen::Index size = basis.rows();
    Eigen::Map<Eigen::MatrixXd>(reinterpret_cast<double*>(vectors.data()), 2 * size, size)
        .noalias() = Eigen::Map<const Eigen::MatrixXd>(
                         reinterpret_cast<const double*>(basis.data()), 2 * size, size)
                         .lazyProduct(solver.eigenvectors().rowwise().reverse());
}
} // namespace

Eigenvectors::Eigenvectors(int size) : values_(size), vectors_(size, size) {}

void Eigenvectors::compute(const Matrix& hermitian)
{
    if (hermitian.rows() <= kMaxAntennas)
        decompose<kMaxAntennas>(hermitian, values_, vectors_);
    else
        decompose<Eigen::Dynamic>(hermitian, values_, vectors_);
}

Matrix orthogonal_complement(const Matrix& columns)
{
    Eigenvectors axes(columns.rows());
    axes.compute(columns * columns.adjoint());
    return axes.vectors().rightCols(columns.rows() - columns.cols());
}

void whiten(const Eigen::Ref<const Matrix>& moments, Eigen::Ref<Matrix> whitening)
{
    // Gram-Schmidt. On matrices this small, Eigen's LLT and its inverse cost several times more.
    for (Eigen::Index next = 0; next < moments.rows(); ++next) {
        Complex* column = &whitening.coeffRef(0, next);
        std::fill_n(column, next, 0);
        column[next] = 1;
        double power = moments(next, next).real();
        for (Eigen::Index done = 0; done < next; ++done) {
            const Complex* earlier = &whitening.coeffRef(0, done);
            Complex shared = 0;
            for (Eigen::Index row = 0; row <= done; ++row)
                shared += std::conj(earlier[row]) * moments(row, next);
            for (Eigen::Index row = 0; row <= done; ++row)
                column[row] -= shared * earlier[row];
            power -= std::norm(shared);
        }
        whitening.col(next).head(next + 1) *= power > 0 ? 1 / std::sqrt(power) : 0;
    }
}

Matrix solve_positive(const Matrix& a, const Matrix& b)
{
    return a.llt().solve(b);
}

} // namespace amlss::linear
