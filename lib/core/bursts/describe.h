#pragma once

#include "core/bursts/burst.h"
#include "core/bursts/senders.h"

namespace amlss::bursts
{

/// Separates a packet over `stretch`, measures it, and names its sender.
Burst describe(const Traffic& traffic, Packet& packet, Stretch stretch, Senders& senders);

} // namespace amlss::bursts
