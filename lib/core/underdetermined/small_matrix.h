// Matrices that never allocate. Never include this in a file that Highway compiles.
#pragma once

#include "core/underdetermined/span.h"

#include <Eigen/Core>

namespace amlss::underdetermined
{

using Small =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMostAntennas, kMostAntennas>;
using Column = Eigen::Matrix<Complex, Eigen::Dynamic, 1, 0, kMostAntennas, 1>;

/// a b, a b^H and a^H b.
Small product(const Small& a, const Small& b);
Small outer(const Small& a, const Small& b);
Small inner(const Small& a, const Small& b);

/// The lower triangular L with L L^H = covariance, loaded as far as it takes to be invertible.
Small cholesky(const Small& covariance);

/// The inverse of cholesky(covariance).
Small whitener(const Small& covariance);

/// Of a Hermitian, positive definite matrix.
Small inverse(const Small& covariance);

/// ln det of the covariance that `whitener` whitens.
double log_volume(const Small& whitener);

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
