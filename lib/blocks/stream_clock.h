#pragma once

#include <gnuradio/tags.h>

#include <deque>

namespace gr::amlss
{

/// The time and tuning at each recent sample, from a radio's rx_time, rx_rate and rx_freq tags.
class stream_clock
{
public:
    /// With a `sample_rate` of 0, it waits for an rx_rate tag.
    explicit stream_clock(double sample_rate);

    /// Takes a tag whose offset counts the stream's samples. They come in order.
    void note(const gr::tag_t& tag);

    /// Adds to `metadata` those of the three keys that are known at a sample.
    pmt::pmt_t stamped(pmt::pmt_t metadata, uint64_t sample) const;

    void forget_before(uint64_t sample);

private:
    struct mark {
        uint64_t sample;
        uint64_t seconds;
        double fraction;
        bool has_time;
        double rate;
        pmt::pmt_t frequency;

        mark moved_to(uint64_t later) const;
    };

    const bool d_rate_is_given;
    std::deque<mark> d_marks;
};

} // namespace gr::amlss
