#pragma once

#include "core/engine.h"
#include "core/rules/algebra.h"

namespace amlss::rules
{

/// Fills in the SINR, lock, fit and bad antennas from recent inputs `x` (samples x antennas), the
/// outputs `y` that were made of them, and the present weights. It errs towards a low SINR.
void assess(const Eigen::MatrixXcf& x, const Eigen::MatrixXcf& y, const SmallMatrix& demixing,
            bool real, Status& status);

} // namespace amlss::rules
