#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/block.h>

namespace gr::amlss
{

/// Finds the packets that an array hears, and sends each, with the others suppressed, as a PDU
/// from the port "bursts".
class AMLSS_API burst_separator_c : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<burst_separator_c>;

    static constexpr int default_max_length = 65536, default_max_gap = 12;

    /// \param max_length  The longest packet, in samples. What stays on for longer is interference.
    /// \param max_gap     A pause of up to this many samples never ends a packet.
    /// \param sample_rate In hertz, for rx_time. With 0 it is taken from rx_rate tags.
    static sptr make(int num_antennas, int max_length = default_max_length,
                     int max_gap = default_max_gap, double sample_rate = 0);

    /// Puts out the packets in progress, and forgets the senders and the background.
    virtual void reset() = 0;
};

} // namespace gr::amlss
