// Loops over `count` samples of Planes from any sample `first`: a packet starts where it will.
// Each may read, and weigh_rows write, up to a vector beyond them.
#pragma once

#include "core/kernels/planes.h"

namespace amlss::bursts
{

void sum_rows(const kernels::Planes& x, int rows, size_t first, size_t count, Complex* sums);

void subtract_from_rows(const Complex* offsets, const kernels::Planes& x, int rows, size_t first,
                        size_t count);

/// sums[i + j rows] = sum of x[i] conj(x[j]), in double precision.
void row_moments(const kernels::Planes& x, int rows, size_t first, size_t count, Complex* sums);

/// y = sum over k of conj(weights[k]) x[k], clipped to kOutputLimit.
void weigh_rows(const Complex* weights, const kernels::Planes& x, int rows, size_t first,
                size_t count, kernels::Plane y);

/// The sum of a(t + lag) conj(b(t)) over the t for which both lie within `count` samples.
Complex lagged_sum(kernels::Plane a, kernels::Plane b, size_t lag, size_t count);

struct GapSums {
    Complex shared; ///< w b conj(a)
    double in_gaps; ///< w |a|^2
    double energy;  ///< |a|^2

    Complex leak() const { return shared / (in_gaps + 1e-12); }
};

/// With the weight w = (tolerance / (tolerance + |b - leak a|^2))^2.
GapSums gap_sums(kernels::Plane a, kernels::Plane b, Sample leak, float tolerance, size_t count);

} // namespace amlss::bursts
