#pragma once

#include "core/bursts/traffic.h"

namespace amlss::bursts
{

/// Numbers the senders by their columns.
class Senders
{
public:
    explicit Senders(const Background& background) : background_(background) {}

    /// The number of the known sender that this packet is likeliest from, or else a new one.
    int recognise(const Packet& packet);

    /// Under other packets, a fit shows the space that their columns span far better than where in
    /// it each lies. If known senders lie in that space, gives the packet the likeliest one's
    /// column.
    bool recall(const Traffic& traffic, Packet& packet, Stretch window);

    /// Later senders get new numbers.
    void forget() { known_.clear(); }

private:
    struct Sender {
        int number;
        Vector column;
        double error;    ///< As a packet's.
        double strength; ///< Of the column, over the background.
        Time heard;
        int64_t times_alone; ///< Only such packets give a column that can be recalled.
    };

    double strength(const Column& column) const;
    void follow_background();

    const Background& background_;
    uint64_t version_ = 0;
    std::vector<Sender> known_;
    int next_number_ = 0;
};

} // namespace amlss::bursts
