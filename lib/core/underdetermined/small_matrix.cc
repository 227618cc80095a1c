#include "core/underdetermined/small_matrix.h"

#include <Eigen/Cholesky>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLeastLoading = 1e-9; // of the mean power: below the rounding of float sums
constexpr double kTiny = 1e-30;
} // namespace

Small product(const Small& a, const Small& b)
{
    return a.lazyProduct(b);
}

Small outer(const Small& a, const Small& b)
{
    return a.lazyProduct(b.adjoint());
}

Small inner(const Small& a, const Small& b)
{
    return a.adjoint().lazyProduct(b);
}

Small cholesky(const Small& covariance)
{
    const auto size = covariance.rows();
    const double power = std::abs(covariance.trace().real()) / size + kTiny;
    for (double loading = kLeastLoading; loading < 1; loading *= 100) {
        Small factor = covariance;
        factor.diagonal().array() += loading * power;
        if (Eigen::LLT<Eigen::Ref<Small>>(factor).info() == Eigen::Success)
            return factor.triangularView<Eigen::Lower>();
    }
    return std::sqrt(power) * Small::Identity(size, size);
}

Small whitener(const Small& covariance)
{
    const Small factor = cholesky(covariance);
    Small result = Small::Identity(factor.rows(), factor.rows());
    for (int row = 0; row < factor.rows(); ++row) { // Eigen's solver costs more to set up than this
        for (int above = 0; above < row; ++above)
            result.row(row).head(above + 1) -=
                factor(row, above) * result.row(above).head(above + 1);
        result.row(row).head(row + 1) *= 1 / factor(row, row).real();
    }
    return result;
}

Small inverse(const Small& covariance)
{
    const Small half = whitener(covariance);
    return inner(half, half);
}

double log_volume(const Small& whitener)
{
    double sum = 0;
    for (int row = 0; row < whitener.rows(); ++row)
        sum -= 2 * std::log(whitener(row, row).real());
    return sum;
}

double alignment(const Column& a, const Column& b)
{
    return std::norm(a.stableNormalized().dot(b.stableNormalized()));
}

} // namespace amlss::underdetermined
