// Small matrices. Never include this in a file that Highway compiles once per instruction set:
// the linker would merge the copies of Eigen, and older processors would crash.
#pragma once

#include "core/types.h"

#include <Eigen/Core>

namespace amlss
{

using Matrix = Eigen::MatrixXcd;
using Vector = Eigen::VectorXcd;
using RealVector = Eigen::VectorXd;
using RealMatrix = Eigen::MatrixXd;

inline void remove_column(Matrix& matrix, Eigen::Index column)
{
    for (; column + 1 < matrix.cols(); ++column)
        matrix.col(column) = matrix.col(column + 1);
    matrix.conservativeResize(Eigen::NoChange, matrix.cols() - 1);
}

/// `rows` must be rectangular and not empty.
inline Matrix to_matrix(const Rows& rows)
{
    Matrix matrix(rows.size(), rows[0].size());
    for (Eigen::Index row = 0; row < matrix.rows(); ++row)
        for (Eigen::Index column = 0; column < matrix.cols(); ++column)
            matrix(row, column) = rows[row][column];
    return matrix;
}

template <typename Derived>
Rows to_rows(const Eigen::MatrixBase<Derived>& matrix)
{
    Rows rows(matrix.rows(), std::vector<Sample>(matrix.cols()));
    for (Eigen::Index row = 0; row < matrix.rows(); ++row)
        for (Eigen::Index column = 0; column < matrix.cols(); ++column)
            rows[row][column] = Sample(matrix(row, column));
    return rows;
}

} // namespace amlss
