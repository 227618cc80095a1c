// Where a packet starts and ends, by the likelihood of each sample with it and without it.
#pragma once

#include "core/bursts/traffic.h"

namespace amlss::bursts
{

class Edges
{
public:
    /// A pause of up to `max_gap` samples never ends a packet.
    Edges(const Traffic& traffic, Time max_gap) : traffic_(traffic), max_gap_(max_gap) {}

    /// The part of `window` that speaks most for the packet. It may be empty.
    Stretch likeliest(const Packet& packet, Stretch window) const;

    /// From the first to the last part of the packet in which it is surely on.
    Stretch trimmed(const Packet& packet) const;

    /// The longest run of samples in `window` that each speak against the packet.
    Stretch longest_pause_in(const Packet& packet, Stretch window) const;

    /// A search that starts at `edge`, with what `tail` has learned of the packet's pauses.
    static Trail from(Time edge, const Trail& tail)
    {
        return {edge, edge, edge, 0, tail.pauses, tail.paused};
    }

    /// Goes on with a search, forwards or backwards, as far as `bound`. Returns whether the
    /// packet's edge was passed.
    bool follow(const Packet& packet, Trail& trail, Time bound) const;

    /// The longest pause that does not end this packet.
    Time patience(const Packet& packet, const Trail& trail) const;

private:
    Stretch best(const Packet& packet, Stretch window, float enough) const;
    const float* evidence(const Packet& packet, Stretch stretch) const;

    const Traffic& traffic_;
    const Time max_gap_;
};

} // namespace amlss::bursts
