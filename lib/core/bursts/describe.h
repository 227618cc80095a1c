#pragma once

#include "core/bursts/burst.h"
#include "core/bursts/envelope.h"
#include "core/bursts/senders.h"
#include "core/lock.h"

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
    Claim claim(const Packet& packet, kernels::Plane y, double noise, Stretch shared);
    bool is_vouched_for(const Packet& packet) const;
    double shadow_share(const Packet& packet) const;
    double leak_into(const Packet& packet) const;

    const Traffic& traffic_;
    Senders& senders_;
    RadialFit radial_;
    std::vector<float> sizes_;
};

} // namespace amlss::bursts
