#pragma once

#include "core/band/subband.h"

namespace amlss::wideband
{

/// Marks each sighting that is only part of a stronger one: a stretch of its band that another
/// subband holds too, or what it spills beside its band. So is one that lies far under the
/// `noise` in a bin of all antennas, as a filter's ringing does in an outage.
void mark_pieces(const std::vector<Subband*>& subbands, double noise);

} // namespace amlss::wideband
