// Whether a column that was heard before is one of a new scene's.
#pragma once

#include "core/samples/layout.h"
#include "core/scene/combiner.h"

namespace amlss::linear
{

/// For each source of the scene, the share of a raw column that would come out on its port alone.
RealVector likeness(const Scene& scene, const Combiner& combiner, const Vector& column);

/// A retune turns, and a gain step scales, every column alike at each input. Returns the factors
/// that take the `heard` columns to the scene's, or nothing. Any one column fits some factors, so
/// it takes two to show them, or a tag.
Vector find_retune(const Scene& scene, const Combiner& combiner, const std::vector<Vector>& heard,
                   bool tagged);

/// Fills in a column's entries for inputs that were faulty, from the scene's columns.
void complete(Vector& column, const Scene& scene);

/// The column for which these are the best weights, both in the inputs' own units.
Vector column_heard_by(const Vector& weights, const Scene& scene);

} // namespace amlss::linear
