#pragma once

#include "core/bursts/traffic.h"

namespace amlss::bursts
{

/// Fading and multipath move a packet's column while it lasts, and a newcomer on the present column
/// would cut it in two. If `newcomer` is no more than that on the samples `heard`, this raises the
/// spill of the packet that moved, and returns true.
bool absorb_drift(Traffic& traffic, const Packet& newcomer, Stretch heard);

} // namespace amlss::bursts
