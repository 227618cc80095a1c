#pragma once

#include "core/bursts/edges.h"
#include "core/bursts/senders.h"
#include "core/bursts/twins.h"

namespace amlss::bursts
{

/// Keeps the traffic's packets in step with the stream: adds, fits, joins and ends them.
class Finder
{
public:
    /// A new packet is traced back, and an open one fitted, over at most this many samples.
    static constexpr Time kReach = 2048;

    Finder(Traffic& traffic, Senders& senders, Time max_gap)
        : traffic_(traffic), senders_(senders), edges_(traffic, max_gap), twins_(traffic)
    {
    }

    /// Begins a stream.
    void restart(Time position);

    /// Examines the samples up to `until`, and may look at those up to `horizon`.
    void advance(Time until, Time horizon);

    /// Ends an open packet where it has been followed to.
    void cut(Packet& packet) const;

    /// Makes the last fit of an ended packet. Returns the samples that it may fill, or none if it
    /// proves to be no packet.
    Stretch conclude(Packet& packet);

    Time position() const { return position_; }

    /// No later packet starts before this, unless it is too weak to have raised suspicion.
    Time unsuspected() const { return suspicion_.since; }

private:
    /// A cumulative-sum test for energy that the packets do not explain.
    struct Suspicion {
        Time since = 0;
        double level = 0;
    };

    bool is_alarming(Stretch step);
    bool admit(Stretch window);
    bool propose(Stretch window, Column& column) const;
    void listen(Packet& packet, Stretch window) const;
    void locate(Packet& packet, Stretch window) const;
    void settle_young(const Packet& newcomer);
    bool join(Packet& packet);
    bool are_parallel(const Packet& a, const Packet& b) const;
    void part_twins(Packet& packet);
    void part(Packet& stronger, Packet& weaker, bool are_twins);
    void follow(Packet& packet);
    bool settle_collision(Packet& packet);
    void split(Packet& packet);
    Stretch extent(Packet& packet, bool is_shared) const;
    double fit(Packet& packet) const;
    double fit(Packet& packet, Stretch window) const;
    Stretch reach() const { return {std::max(origin_, position_ - kReach), horizon_}; }

    Traffic& traffic_;
    Senders& senders_;
    Edges edges_;
    Twins twins_;
    Time origin_ = 0, position_ = 0, horizon_ = 0;
    int64_t next_number_ = 0;
    Suspicion suspicion_;
};

} // namespace amlss::bursts
