// Matrix products at the processor's full width, which Eigen cannot be built for here. They
// allocate only when a size changes, and no result may be a factor.
#pragma once

#include "core/kernels/products.h"
#include "core/matrix.h"

namespace amlss::linear
{

/// sum += scale a b
inline void add_product(Matrix& sum, const Matrix& a, const Matrix& b, double scale = 1)
{
    kernels::add_product(a.data(), a.rows(), a.cols(), {b.data(), 1, int(b.rows()), false},
                         b.cols(), scale, sum.data());
}

/// sum += scale a b^H
inline void add_outer(Matrix& sum, const Matrix& a, const Matrix& b, double scale = 1)
{
    kernels::add_product(a.data(), a.rows(), a.cols(), {b.data(), int(b.rows()), 1, true}, b.rows(),
                         scale, sum.data());
}

/// result = a b
inline void set_product(Matrix& result, const Matrix& a, const Matrix& b)
{
    add_product(result.setZero(a.rows(), b.cols()), a, b);
}

/// result = a b^H
inline void set_outer(Matrix& result, const Matrix& a, const Matrix& b)
{
    add_outer(result.setZero(a.rows(), b.rows()), a, b);
}

/// result = a^H b, with `adjoint` as room for a^H.
inline void set_inner(Matrix& result, const Matrix& a, const Matrix& b, Matrix& adjoint)
{
    adjoint = a.adjoint();
    set_product(result, adjoint, b);
}

} // namespace amlss::linear
