// Checks of users' settings. They throw std::invalid_argument, which Python sees as ValueError.
#pragma once

#include "core/types.h"

#include <sstream>
#include <stdexcept>

namespace amlss
{

/// Throws unless `holds`. The parts of the message name the cause and the remedy.
template <typename... Parts>
void require(bool holds, const Parts&... parts)
{
    if (holds)
        return;
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
}

/// Returns `value` if it lies in [lowest, highest], which NaN never does.
template <typename Number>
Number in_range(const char* name, Number value, double lowest, double highest)
{
    require(value >= lowest && value <= highest, name, " must be from ", lowest, " to ", highest,
            ", not ", value);
    return value;
}

/// Linear methods find at most one source for each antenna.
void require_linear_sizes(int num_antennas, int num_sources);

/// Requires a finite matrix of the given shape.
void require_matrix(const char* name, const Rows& matrix, int rows, int columns);

} // namespace amlss
