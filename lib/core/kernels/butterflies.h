#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// Joins the transforms of every fourth sample, each `quarter` long, into that of all. `turns` has
/// exp(-2 pi j r k / size) for r = 1, 2 and 3, each as a row of `quarter`.
void join_quarters(const Sample* parts, const Sample* turns, int quarter, bool is_inverse,
                   Sample* out);

} // namespace amlss::kernels
