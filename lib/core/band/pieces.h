#pragma once

#include "core/band/subband.h"

namespace amlss::wideband
{

/// Marks each sighting that is only part of a stronger one: a stretch of its band that another
/// subband holds too, or what it spills beside its band.
void mark_pieces(const std::vector<Subband*>& subbands);

} // namespace amlss::wideband
