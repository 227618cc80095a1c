// The methods that also separate more sources than there are antennas.
#pragma once

#include "core/engine.h"

#include <memory>

namespace amlss::underdetermined
{

/// The joint detector weighs every joint symbol for every sample.
constexpr int kMaxJointSymbols = 4096;

std::unique_ptr<Engine> make_joint_engine(int num_antennas, int num_sources,
                                          std::vector<Sample> constellation, bool real = false);

} // namespace amlss::underdetermined
