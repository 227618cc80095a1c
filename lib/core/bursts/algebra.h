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

/// A vector or matrix with room for the most antennas. Eigen's own would clear all that room
/// whenever one is made, which took a fifth of the time.
template <typename Plain, int kRoom>
class Small : public Eigen::Map<Plain>
{
    using View = Eigen::Map<Plain>;

public:
    Small() : Small(0, Plain::IsVectorAtCompileTime) {}
    Small(Eigen::Index rows, Eigen::Index columns)
        : View(reinterpret_cast<Complex*>(room_), rows, columns)
    {
    }
    template <typename Other>
    Small(const Eigen::MatrixBase<Other>& other) : Small(other.rows(), other.cols())
    {
        View::operator=(other);
    }
    Small(const Small& other) : Small(static_cast<const View&>(other)) {}

    void reshape(Eigen::Index rows, Eigen::Index columns)
    {
        new (static_cast<View*>(this)) View(reinterpret_cast<Complex*>(room_), rows, columns);
    }

    template <typename Other>
    Small& operator=(const Eigen::MatrixBase<Other>& other)
    {
        reshape(other.rows(), other.cols());
        View::operator=(other);
        return *this;
    }
    Small& operator=(const Small& other) { return *this = static_cast<const View&>(other); }

private:
    alignas(Complex) std::byte room_[kRoom * sizeof(Complex)];
};

using Column = Small<Vector, kMaxAntennas>;
using Square = Small<Matrix, kMaxAntennas * kMaxAntennas>;

/// Calls `loop(size)`, with a constant for the usual sizes, so that its loops are unrolled.
template <typename Loop>
inline auto unrolled(Eigen::Index size, Loop&& loop)
{
    return size == 4   ? loop(std::integral_constant<int, 4>())
           : size == 2 ? loop(std::integral_constant<int, 2>())
                       : loop(size);
}

/// A complex number's two parts, in one register.
using Parts = Eigen::Array2d;

inline Parts parts_of(const Complex& value)
{
    return Eigen::Map<const Parts>(reinterpret_cast<const double*>(&value));
}

/// a^H b
template <typename Size>
inline Complex inner(const Complex* a, const Complex* b, Size size)
{
    Parts straight = Parts::Zero(), crossed = Parts::Zero();
    for (int k = 0; k < size; ++k) {
        straight += parts_of(a[k]) * parts_of(b[k]);
        crossed += parts_of(a[k]) * parts_of(b[k]).reverse();
    }
    return {straight[0] + straight[1], crossed[0] - crossed[1]};
}
inline Complex inner(const Column& a, const Column& b)
{
    return unrolled(a.size(), [&](auto size) { return inner(a.data(), b.data(), size); });
}

inline Column times(const Square& hermitian, const Column& column)
{
    Column product(column.size(), 1);
    Complex* __restrict const out = product.data();
    unrolled(column.size(), [out, rows = hermitian.data(), in = column.data()](auto size) {
        for (int k = 0; k < size; ++k)
            out[k] = inner(rows + k * size, in, size);
    });
    return product;
}

/// sum += scale column column^H
inline void add_outer(Square& sum, const Column& column, double scale)
{
    unrolled(column.size(), [scale, out = sum.data(), in = column.data()](auto size) {
        for (int j = 0; j < size; ++j) {
            const double real = scale * in[j].real(), imag = scale * in[j].imag();
            const Parts crossed(imag, -imag);
            for (int i = 0; i < size; ++i)
                Eigen::Map<Parts>(reinterpret_cast<double*>(out + i + j * size)) +=
                    parts_of(in[i]) * real + parts_of(in[i]).reverse() * crossed;
        }
    });
}

/// Re(a^H b)
inline double real_inner(const Complex* a, const Complex* b, Eigen::Index size)
{
    using Reals = Eigen::Map<const Eigen::VectorXd>;
    return Reals(reinterpret_cast<const double*>(a), 2 * size)
        .dot(Reals(reinterpret_cast<const double*>(b), 2 * size));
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
