#pragma once

#include "core/linear/source.h"
#include "core/linear/subspace.h"

namespace amlss::linear
{

/// A model of what the array hears.
struct Scene {
    explicit Scene(const Layout& layout) : subspace(layout) {}

    Subspace subspace;
    Sources sources;
};

} // namespace amlss::linear
