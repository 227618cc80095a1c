#pragma once

#include "core/samples/window.h"

namespace amlss::linear
{

/// Rotates the columns of `weights`, whose outputs are white, pair by pair until their
/// fourth-order cross-cumulants are least. It needs no starting guess and no score.
void rotate_to_independence(const Window& window, Matrix& weights, kernels::Planes& outputs);

} // namespace amlss::linear
