#include "blocks/tag_relay.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cmath>

namespace gr::amlss
{

namespace
{
bool earlier(const gr::tag_t& a, const gr::tag_t& b)
{
    return a.offset < b.offset;
}

/// The channels of one radio report frequencies that differ by their tuners' rounding.
bool same_frequency(const pmt::pmt_t& a, const pmt::pmt_t& b)
{
    constexpr double kSmallestRetuneHz = 1;
    const auto is_hertz = [](const pmt::pmt_t& value) {
        return pmt::is_real(value) || pmt::is_integer(value);
    };
    return is_hertz(a) && is_hertz(b)
               ? std::abs(pmt::to_double(a) - pmt::to_double(b)) < kSmallestRetuneHz
               : pmt::equal(a, b);
}

/// The output for which a port's sample `index` is read. It is never far from `index`.
int output_taking(int index, size_t port, const tag_relay::pace& needed)
{
    int output = index;
    while (needed(port, output) > index)
        --output;
    while (needed(port, output + 1) <= index)
        ++output;
    return output;
}
} // namespace

void tag_relay::read(gr::block& block, int first, int count, uint64_t delay, const pace& needed)
{
    static const pmt::pmt_t rx_freq = pmt::intern("rx_freq");
    const auto detail = block.detail();
    d_tunings.resize(detail->ninputs());
    d_retunes.clear();
    d_merged.clear();
    for (size_t port = 0; port < d_tunings.size(); ++port) {
        const uint64_t start = detail->nitems_read(port) + first;
        const uint64_t end = start + (needed ? needed(port, count) : count);
        detail->get_tags_in_range(d_on_port, port, start, end, block.unique_id());
        const size_t from_other_ports = d_merged.size();
        for (gr::tag_t& tag : d_on_port) {
            tag.offset -= start;
            if (needed)
                tag.offset = output_taking(tag.offset, port, needed);
            if (pmt::eq(tag.key, rx_freq))
                note_frequency(port, int(tag.offset), tag.value);
            const auto [begin, end] = std::equal_range(
                d_merged.begin(), d_merged.begin() + from_other_ports, tag, earlier);
            if (std::none_of(begin, end, [&](const gr::tag_t& other) {
                    return pmt::eqv(tag.key, other.key) && pmt::equal(tag.value, other.value);
                }))
                d_merged.push_back(tag);
        }
        if (d_merged.size() > from_other_ports)
            std::stable_sort(d_merged.begin(), d_merged.end(), earlier);
    }
    d_delay = delay;
    d_first_read = d_pending.size();
    for (gr::tag_t& tag : d_merged) {
        tag.offset += d_position + delay;
        d_pending.push_back(tag);
    }
    std::sort(d_retunes.begin(), d_retunes.end());
    d_retunes.erase(std::unique(d_retunes.begin(), d_retunes.end()), d_retunes.end());
}

void tag_relay::note_frequency(size_t port, int index, const pmt::pmt_t& frequency)
{
    // Radios repeat the tag after an overflow, and send one with the first sample.
    tuning& last = d_tunings[port];
    if (std::any_of(last.frequencies.begin(), last.frequencies.end(),
                    [&](const pmt::pmt_t& known) { return same_frequency(known, frequency); }))
        return;
    if (d_position + index > last.since) {
        d_retunes.push_back(index);
        last.frequencies.clear();
        last.since = d_position + index;
    }
    last.frequencies.push_back(frequency);
}

void tag_relay::write(gr::block& block, int first, int count, int decimation)
{
    for (; !d_pending.empty() && d_pending.front().offset < d_position + count;
         d_pending.pop_front()) {
        const auto detail = block.detail();
        gr::tag_t tag = d_pending.front();
        const uint64_t index = tag.offset - std::min(tag.offset, d_position);
        for (int port = 0; port < detail->noutputs(); ++port) {
            tag.offset = detail->nitems_written(port) + (first + index) / decimation;
            detail->add_item_tag(port, tag);
        }
    }
    d_position += count;
}

} // namespace gr::amlss
