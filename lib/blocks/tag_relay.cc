#include "blocks/tag_relay.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/tagged_stream_block.h>

#include <algorithm>
#include <cmath>
#include <set>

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

/// Reads a tagged-stream block's key, for which it has no getter.
struct length_key : gr::tagged_stream_block {
    static const std::string& of(const gr::tagged_stream_block& block)
    {
        return block.*(&length_key::d_length_tag_key_str);
    }
};

/// The keys of the length tags that blocks downstream wait for.
std::set<std::string> length_keys_after(gr::block& start)
{
    std::set<std::string> keys;
    std::set<const gr::block*> seen;
    for (std::vector<gr::block*> waiting{&start}; !waiting.empty();) {
        const auto detail = waiting.back()->detail();
        waiting.pop_back();
        for (int port = 0; detail && port < detail->noutputs(); ++port)
            for (size_t reader = 0; reader < detail->output(port)->nreaders(); ++reader) {
                gr::block* const next = detail->output(port)->reader(reader)->link().get();
                if (const auto* tagged = dynamic_cast<gr::tagged_stream_block*>(next))
                    keys.insert(length_key::of(*tagged));
                if (seen.insert(next).second)
                    waiting.push_back(next);
            }
    }
    return keys;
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
    if (d_position == 0 && count > 0 && delay > 0)
        tag_lead_in(block, delay);
    d_delay = delay;
    d_first_read = d_pending.size();
    for (gr::tag_t& tag : d_merged) {
        tag.offset += d_position + delay;
        d_pending.push_back(tag);
    }
    std::sort(d_retunes.begin(), d_retunes.end());
    d_retunes.erase(std::unique(d_retunes.begin(), d_retunes.end()), d_retunes.end());
}

/// A tagged-stream block waits for ever for samples that no length tag covers. So the zeros before
/// the first sample become packets, no longer than the first real one, which its buffers must hold.
void tag_relay::tag_lead_in(gr::block& block, uint64_t delay)
{
    const std::set<std::string> keys = length_keys_after(block);
    for (gr::tag_t tag : d_merged) {
        if (tag.offset > 0 || !pmt::is_symbol(tag.key) ||
            !keys.count(pmt::symbol_to_string(tag.key)) || !pmt::is_integer(tag.value) ||
            pmt::to_long(tag.value) < 1)
            continue;
        d_feeds_packets = true;
        for (const uint64_t longest = pmt::to_long(tag.value); tag.offset < delay;
             tag.offset += longest) {
            tag.value = pmt::from_long(std::min(longest, delay - tag.offset));
            d_pending.push_back(tag);
        }
    }
    std::stable_sort(d_pending.begin(), d_pending.end(), earlier);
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
