// Rough scenes for a fit to start from.
#pragma once

#include "core/scene/scene.h"
#include "core/search/subspace.h"

namespace amlss::linear
{

/// Adds the remembered columns that lie in the signals' axes. Established ones are held.
void add_remembered(const Subspace& subspace, const std::vector<Remembered>& known, Scene& scene);

/// Adds columns until they span the signals' axes, turned so that the new outputs' fourth-order
/// cumulants show them independent.
void add_fresh(const Window& window, const Subspace& subspace, kernels::Planes& scratch,
               Scene& scene);

} // namespace amlss::linear
