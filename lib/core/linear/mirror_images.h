// A receiver's IQ imbalance adds to each signal a weak conjugate of it.
#pragma once

#include "core/linear/subspace.h"

namespace amlss::linear
{

/// The conjugate, times j.
inline kernels::Plane mirrored(kernels::Plane y)
{
    return {y.im, y.re};
}

/// Of the `size` axes from `first` on, those that are not the mirror image of far stronger ones.
/// Searched with its image, a source would split into its I and its Q.
std::vector<int> unmirrored_axes(const Window& window, const Subspace& subspace, int first,
                                 int size, kernels::Planes& scratch);

} // namespace amlss::linear
