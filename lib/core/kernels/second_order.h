// Linear maps and second moments of Planes. `length` is always padded, and results are sums.
#pragma once

#include "core/kernels/planes.h"

namespace amlss::kernels
{

/// Copies `count` samples to position `at`, with zero for each part that is not finite.
void split(const Sample* samples, size_t count, Plane plane, size_t at);

/// Sets row 0 to one where any of the other rows is not zero, and to zero elsewhere.
void mark_present(const Planes& planes, int rows, size_t length);

/// sums[i + j rows] = sum of x[i] conj(x[j]), in double precision: a strong source would bury
/// the noise in the rounding of floats.
void covariance(const Planes& x, int rows, size_t first, size_t last, Complex* sums);

/// y[r] = sum over k of weights[r x_rows + k] x[k]. Also zeroes the spare vector of each y.
void mix(const Sample* weights, const Planes& x, int x_rows, const Planes& y, int y_rows,
         size_t length);

/// sums[i] = sum over t of x[i](t) conj(y(t)).
void correlate(const Planes& x, int rows, Plane y, size_t length, Complex* sums);

/// The sum of a(t + lag) conj(b(t)) over the whole vectors of t in [first, last).
Complex lagged_correlation(Plane a, Plane b, size_t lag, size_t first, size_t last);

struct EnergySums {
    double energy;
    double squared;
    bool any_dropped;
};

/// Sums each sample's energy over the rows of `z`. Where that exceeds `limit`, zeroes the sample
/// in every row of `x`.
EnergySums drop_above(float limit, const Planes& z, int z_rows, const Planes& x, int x_rows,
                      size_t length);

} // namespace amlss::kernels
