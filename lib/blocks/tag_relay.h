#pragma once

#include <gnuradio/block.h>

#include <deque>
#include <functional>

namespace gr::amlss
{

/// Carries the inputs' tags to every output, once each, moved by the block's delay.
class tag_relay
{
public:
    /// For a block that resamples: how many samples of a port so many outputs take.
    using pace = std::function<int(size_t port, int outputs)>;

    /// Takes the tags on the inputs of the next `count` outputs, from `first` in this work().
    void read(gr::block& block, int first, int count, uint64_t delay, const pace& needed = {});

    /// Where in those samples an rx_freq tag brings a new frequency, in order.
    const std::vector<int>& retunes() const { return d_retunes; }

    /// Puts out the tags that fall on the next `count` output samples.
    void write(gr::block& block, int first, int count);

    /// For a block with no outputs, in place of write(). Offsets count from its first sample.
    std::vector<gr::tag_t> take(int count);

    /// Whether a tagged-stream block downstream takes the samples as packets.
    bool feeds_packets() const { return d_feeds_packets; }

private:
    /// What one port was last tuned to. Behind another block it has each antenna's own frequency.
    struct tuning {
        std::vector<pmt::pmt_t> frequencies;
        uint64_t since = 0;
    };

    void note_frequency(size_t port, int index, const pmt::pmt_t& frequency);
    void tag_lead_in(gr::block& block, uint64_t delay);

    bool d_feeds_packets = false;
    uint64_t d_position = 0; // the scheduler's own count returns to 0 on unlock()
    std::deque<gr::tag_t> d_pending;
    std::vector<gr::tag_t> d_on_port, d_merged;
    std::vector<tuning> d_tunings;
    std::vector<int> d_retunes;
};

} // namespace gr::amlss
