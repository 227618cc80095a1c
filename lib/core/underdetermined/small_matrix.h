// Matrices that never allocate. Never include this in a file that Highway compiles.
#pragma once

#include "core/underdetermined/span.h"

#include <Eigen/Core>

namespace amlss::underdetermined
{

using Small =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMostAntennas, kMostAntennas>;
using Column = Eigen::Matrix<Complex, Eigen::Dynamic, 1, 0, kMostAntennas, 1>;

/// Keeps a ratio of energies finite where both are zero.
constexpr double kTinyEnergy = 1e-30;

/// a b, a b^H and a^H b.
Small product(const Small& a, const Small& b);
Small outer(const Small& a, const Small& b);
Small inner(const Small& a, const Small& b);

/// Fills the lower triangle of `factor`, and returns false unless the loaded covariance is
/// positive definite. At these sizes, Eigen's LLT and its solver cost more to set up than this.
template <typename Square>
bool factorise(const Square& covariance, double loading, Square& factor)
{
    for (int column = 0; column < covariance.cols(); ++column) {
        double pivot = covariance(column, column).real() + loading;
        for (int left = 0; left < column; ++left)
            pivot -= std::norm(factor(column, left));
        if (!(pivot > 0))
            return false;
        const double root = std::sqrt(pivot);
        factor(column, column) = root;
        for (int row = column + 1; row < covariance.rows(); ++row) {
            Complex rest = covariance(row, column);
            for (int left = 0; left < column; ++left)
                rest -= factor(row, left) * std::conj(factor(column, left));
            factor(row, column) = rest / root;
        }
    }
    return true;
}

/// The lower triangular L with L L^H = covariance, loaded as far as it takes to be invertible.
template <typename Square>
Square cholesky(const Square& covariance)
{
    constexpr double kLeastLoading = 1e-9; // of the mean power: below the rounding of float sums
    const auto size = covariance.rows();
    const double power = std::abs(covariance.trace().real()) / size + kTinyEnergy;
    Square factor = Square::Zero(size, size);
    for (double loading = kLeastLoading; loading < 1; loading *= 100)
        if (factorise(covariance, loading * power, factor))
            return factor;
    factor = std::sqrt(power) * Square::Identity(size, size);
    return factor;
}

/// The inverse of cholesky(covariance).
template <typename Square>
Square whitener(const Square& covariance)
{
    Square result = cholesky(covariance);
    for (int row = 0; row < result.rows(); ++row) {
        const double inverse_pivot = 1 / result(row, row).real();
        for (int column = 0; column < row; ++column) {
            Complex sum = 0;
            for (int above = column; above < row; ++above)
                sum -= result(row, above) * result(above, column);
            result(row, column) = sum * inverse_pivot;
        }
        result(row, row) = inverse_pivot;
    }
    return result;
}

extern template Small cholesky(const Small&);
extern template Small whitener(const Small&);

/// Of a Hermitian, positive definite matrix.
Small inverse(const Small& covariance);

/// ln det of the covariance that `whitener` whitens, which must have a floor of noise.
template <typename Square>
double log_volume(const Square& whitener)
{
    return -2 * std::log(whitener.diagonal().real().prod());
}

/// From the units of the input to those of the scaled samples, and back.
Small scaled_rows(Small matrix, const Gains& gains);
Small unscaled_rows(Small matrix, const Gains& gains);

/// |a^H b|^2 of two directions, from 0 to 1.
double alignment(const Column& a, const Column& b);

template <typename Entries>
Small from_table(const Entries& table, int rows, int columns)
{
    Small matrix(rows, columns);
    for (int column = 0; column < columns; ++column)
        for (int row = 0; row < rows; ++row)
            matrix(row, column) = table[row][column];
    return matrix;
}

template <typename Entries>
void to_table(const Small& matrix, Entries& table)
{
    for (int column = 0; column < matrix.cols(); ++column)
        for (int row = 0; row < matrix.rows(); ++row)
            table[row][column] = Sample(matrix(row, column));
}

} // namespace amlss::underdetermined
