#pragma once

#include "core/types.h"

#include <optional>

namespace amlss
{

/// One packet, with every other suppressed.
struct Burst {
    int64_t start;               ///< The input's sample that `samples` begins at.
    std::vector<Sample> samples; ///< The packet has unit mean power.
    std::vector<Sample> mixing;  ///< How it arrives at each antenna.
    float sinr_db;
    std::optional<double> frequency_offset; ///< In cycles per sample, if the packet shows one.
    int sender;                             ///< -1 for a mixture.
    const char* state;                      ///< As a port's.
    bool collided;                          ///< Another packet was on the air with it.
    bool truncated;                         ///< It goes on beyond the stream or the longest length.
};

} // namespace amlss
