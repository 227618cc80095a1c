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

/// The sources' weights, as columns.
inline Matrix weights_of(const Sources& sources, int rows)
{
    Matrix columns(rows, sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
        columns.col(i) = sources[i].weights;
    return columns;
}

/// The same in whitened coordinates.
inline Matrix whitened(const Subspace& subspace, const Sources& sources)
{
    Matrix columns(subspace.colouring().rows(), sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
        columns.col(i) = subspace.whitened(sources[i].weights);
    return columns;
}

} // namespace amlss::linear
