// Recognises old sources after the receivers' phases or gains have changed.
#pragma once

#include "core/linear/scene.h"

namespace amlss::linear
{

/// Columns at least this alike are one source's, even after a pause.
constexpr double kSameColumn = 0.92;

/// The squared cosine between two columns, with each input weighted by its gain.
double column_likeness(const Vector& a, const Vector& b, const RealVector& gains);

/// The factor at each input that best turns the columns `heard` until now into the scene's, or an
/// empty vector for none. `known` are all remembered columns, and `tagged` says that the phases
/// are sure to be new.
Vector find_retune(const std::vector<Vector>& heard, const std::vector<Vector>& known,
                   const Scene& scene, bool tagged);

} // namespace amlss::linear
