#include "core/rules/subspace.h"

#include <Eigen/Eigenvalues>

#include <algorithm>

namespace amlss::rules
{

namespace
{
constexpr double kRoundingPower = 1e-14; // of a float, relative to the strongest direction
constexpr double kWeakestPower =
    1e-7;                          // an empty direction starts with no more gain than this gives
constexpr double kImpulseSize = 3; // times the size of all but a tenth of the snapshots
} // namespace

Spectrum::Spectrum(const SmallMatrix& hermitian)
{
    const Eigen::SelfAdjointEigenSolver<SmallMatrix> solver(hermitian);
    values = solver.eigenvalues().reverse().cwiseMax(0);
    vectors = solver.eigenvectors().rowwise().reverse();
}

SmallMatrix product(const SmallMatrix& a, const SmallMatrix& b)
{
    return a.lazyProduct(b);
}

SmallMatrix pseudo_inverse(const SmallMatrix& matrix)
{
    if (matrix.rows() > matrix.cols())
        return pseudo_inverse(matrix.adjoint()).adjoint();
    const Spectrum gram(product(matrix, matrix.adjoint()));
    SmallMatrix right = product(matrix.adjoint(), gram.vectors);
    for (int k = 0; k < right.cols(); ++k)
        right.col(k) *= gram.values[k] > kRoundingPower * gram.values[0] ? 1 / gram.values[k] : 0;
    return product(right, gram.vectors.adjoint());
}

SmallMatrix capped(const SmallMatrix& wide, double limit)
{
    const Spectrum gram(product(wide, wide.adjoint()));
    SmallMatrix rows = product(gram.vectors.adjoint(), wide);
    for (int k = 0; k < rows.rows(); ++k)
        rows.row(k) *= limit / std::max(limit, std::sqrt(gram.values[k]));
    return product(gram.vectors, rows);
}

SmallMatrix whitener(Matrix snapshots, int num_sources)
{
    RealVector sizes = snapshots.colwise().norm();
    double* const usual = sizes.data() + sizes.size() * 9 / 10;
    std::nth_element(sizes.data(), usual, sizes.data() + sizes.size());
    for (auto snapshot : snapshots.colwise())
        snapshot *= std::min(1.0, kImpulseSize * *usual / snapshot.norm());
    const Spectrum power(snapshots.lazyProduct(snapshots.adjoint()) / double(snapshots.cols()));
    SmallMatrix weights = power.vectors.leftCols(num_sources).adjoint();
    for (int k = 0; k < num_sources; ++k)
        weights.row(k) /= std::sqrt(std::max(power.values[k], kWeakestPower * power.values[0]));
    return weights;
}

} // namespace amlss::rules
