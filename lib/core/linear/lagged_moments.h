#pragma once

#include "core/kernels/second_order.h"
#include "core/matrix.h"

namespace amlss::linear
{

/// Fills `sums` with the sums of y(t + row) conj(y(t + column)) over t in
/// [first, last), a whole number of paddings. Every entry runs over the same t, so the matrix is
/// positive.
inline void lagged_moments(kernels::Plane y, size_t first, size_t last, Eigen::Ref<Matrix> sums)
{
    const auto at = [&](size_t t) { return Complex(y.re[t], y.im[t]); };
    for (int lag = 0; lag < sums.rows(); ++lag) {
        sums(lag, 0) = kernels::lagged_correlation(y, y, lag, first, last);
        for (int k = 1; lag + k < sums.rows(); ++k)
            sums(lag + k, k) = sums(lag + k - 1, k - 1) -
                               at(first + lag + k - 1) * std::conj(at(first + k - 1)) +
                               at(last + lag + k - 1) * std::conj(at(last + k - 1));
        for (int k = 0; lag + k < sums.rows(); ++k)
            sums(k, lag + k) = std::conj(sums(lag + k, k));
    }
}

} // namespace amlss::linear
