#include "core/underdetermined/small_matrix.h"

namespace amlss::underdetermined
{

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

template Small cholesky(const Small&);
template Small whitener(const Small&);

Small inverse(const Small& covariance)
{
    const Small half = whitener(covariance);
    return inner(half, half);
}

Small scaled_rows(Small matrix, const Gains& gains)
{
    for (int a = 0; a < matrix.rows(); ++a)
        matrix.row(a) *= gains[a];
    return matrix;
}

Small unscaled_rows(Small matrix, const Gains& gains)
{
    for (int a = 0; a < matrix.rows(); ++a)
        matrix.row(a) *= gains[a] > 0 ? 1.0 / gains[a] : 0;
    return matrix;
}

double alignment(const Column& a, const Column& b)
{
    return std::norm(a.stableNormalized().dot(b.stableNormalized()));
}

} // namespace amlss::underdetermined
