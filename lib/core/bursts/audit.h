// What a burst may claim: no more than the model expects, and than its own samples show.
#pragma once

#include "core/bursts/traffic.h"
#include "core/lock.h"

namespace amlss::bursts
{

/// Sums the errors in one packet's output, as shares of its power.
class Audit
{
public:
    Audit(const Traffic& traffic, const Packet& packet) : traffic_(traffic), packet_(packet) {}

    /// Takes in a piece of the burst, and the beam that it was put out with.
    void add(const Piece& piece, const Beam& beam);

    /// Whether another packet was on the air in any piece.
    bool is_shared() const { return is_shared_; }

    /// `y` is the output from the packet's start.
    Claim claim(kernels::Plane y) const;

private:
    const Traffic& traffic_;
    const Packet& packet_;
    bool is_shared_ = false;
    double noise_ = 0;                      // that the weights let through, clipping included
    double astray_ = 0, astray_chance_ = 0; // unexplained power off the column, and its variance
};

} // namespace amlss::bursts
