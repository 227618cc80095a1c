// The delay profiles of 3GPP TS 36.101, annex B.2.1.
#pragma once

#include <string>
#include <vector>

namespace amlss
{

struct Tap {
    double seconds;
    double power; ///< A profile's powers add up to 1.
};

/// "flat", "EPA", "EVA" or "ETU", in either case, or a std::invalid_argument.
std::vector<Tap> delay_profile(std::string name);

} // namespace amlss
