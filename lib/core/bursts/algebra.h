// Small matrices that never allocate, and what chance explains in a search for packets.
#pragma once

#include "core/matrix.h"
#include "core/numerics/chance.h"

namespace amlss::bursts
{

/// A sample's number in the stream.
using Time = int64_t;

/// The samples from `first` up to `last`.
struct Stretch {
    Time first, last;

    Time length() const { return last - first; }
    Stretch within(Stretch bounds) const
    {
        return {std::max(first, bounds.first), std::min(last, bounds.last)};
    }
    Stretch widened(Time by) const { return {first - by, last + by}; }
    bool meets(Stretch other) const { return within(other).length() > 0; }
};

/// The stream is examined this many samples at a time: half of the shortest packet.
constexpr Time kStep = 32;

using Column = Eigen::Matrix<Complex, Eigen::Dynamic, 1, 0, kMaxAntennas, 1>;
using Square =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxAntennas, kMaxAntennas>;

// At these sizes, plain loops take a third of the time of Eigen's expressions.

/// a^H b
inline Complex inner(const Complex* a, const Complex* b, Eigen::Index size)
{
    Complex sum = 0;
    for (Eigen::Index k = 0; k < size; ++k)
        sum += std::conj(a[k]) * b[k];
    return sum;
}
inline Complex inner(const Column& a, const Column& b)
{
    return inner(a.data(), b.data(), a.size());
}

inline Column times(const Square& hermitian, const Column& column)
{
    Column product(column.size());
    for (Eigen::Index k = 0; k < column.size(); ++k)
        product[k] = inner(&hermitian.coeffRef(0, k), column.data(), column.size());
    return product;
}

/// sum += scale column column^H
inline void add_outer(Square& sum, const Column& column, double scale)
{
    for (Eigen::Index j = 0; j < column.size(); ++j) {
        const Complex factor = scale * std::conj(column[j]);
        for (Eigen::Index i = 0; i < column.size(); ++i)
            sum(i, j) += column[i] * factor;
    }
}

/// Re(a^H b)
inline double real_inner(const Complex* a, const Complex* b, Eigen::Index size)
{
    using Parts = Eigen::Map<const Eigen::VectorXd>;
    return Parts(reinterpret_cast<const double*>(a), 2 * size)
        .dot(Parts(reinterpret_cast<const double*>(b), 2 * size));
}

/// The trace of the product of two Hermitian matrices.
inline double trace_of_product(const Square& a, const Square& b)
{
    return real_inner(a.data(), b.data(), a.size());
}

/// The log-likelihood that a new column must gain. It is sought at every step of an endless
/// stream, so it needs twice the usual surprise.
inline double needed_gain(int antennas)
{
    return linear::chance_gain(antennas) + linear::kSurprise;
}

} // namespace amlss::bursts
