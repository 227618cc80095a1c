#pragma once

#include "core/audit/audit.h"
#include "core/rules/algebra.h"

namespace amlss::rules
{

/// Fills in the ports' claims, the fit and the bad antennas from recent samples and the present
/// weights. It errs towards a low SINR.
void assess(const audit::Stretch& recent, const SmallMatrix& demixing, bool real,
            audit::Audit& audit, Status& status);

} // namespace amlss::rules
