#pragma once

#include "core/bursts/burst.h"
#include "core/bursts/senders.h"

namespace amlss::bursts
{

/// Turns a packet into a burst.
class Describer
{
public:
    Describer(const Traffic& traffic, Senders& senders) : traffic_(traffic), senders_(senders) {}

    /// Separates a packet over `stretch`, measures it, and names its sender.
    Burst describe(const Packet& packet, Stretch stretch);

private:
    const Traffic& traffic_;
    Senders& senders_;
    std::vector<float> sizes_;
};

} // namespace amlss::bursts
