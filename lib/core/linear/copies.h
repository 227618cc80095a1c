#pragma once

#include "core/linear/meter.h"
#include "core/linear/subspace.h"

namespace amlss::linear
{

/// Of the `size` axes from `first` on, those that are not the IQ imbalance's mirror image of far
/// stronger ones. Searched with its image, a source would split into its I and its Q.
std::vector<int> unmirrored_axes(const Window& window, const Subspace& subspace, int first,
                                 int size, kernels::Planes& scratch);

/// Sorts the sources, best first, and drops each that is an echo, a filtered or mirrored copy, or
/// the trail of the motion of better ones.
void drop_copies(const Window& window, Meter& meter, Sources& sources);

} // namespace amlss::linear
