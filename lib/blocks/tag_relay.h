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

    /// Calls `keeps(tag, index, is_retune)` for each of those tags in order, and drops it unless
    /// that is true. The first tag on a sample at which rx_freq changes is the retune.
    template <typename Keeps>
    void sift(Keeps&& keeps)
    {
        auto retune = d_retunes.begin();
        size_t kept = d_first_read;
        for (size_t next = kept; next < d_pending.size(); ++next) {
            const int index = d_pending[next].offset - d_position - d_delay;
            const bool is_retune = retune != d_retunes.end() && *retune == index;
            retune += is_retune;
            if (keeps(d_pending[next], index, is_retune))
                d_pending[kept++] = d_pending[next];
        }
        d_pending.resize(kept);
    }

    /// Puts out the tags that fall on the outputs of those samples.
    void write(gr::block& block, int first, int count, int decimation = 1);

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
    uint64_t d_delay = 0;
    size_t d_first_read = 0; // of the pending tags, by the last read()
    std::deque<gr::tag_t> d_pending;
    std::vector<gr::tag_t> d_on_port, d_merged;
    std::vector<tuning> d_tunings;
    std::vector<int> d_retunes;
};

} // namespace gr::amlss
