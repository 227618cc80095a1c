#include <gnuradio/amlss/burst_separator_c.h>

#include "blocks/fair_mutex.h"
#include "blocks/stream_clock.h"
#include "blocks/stream_end.h"
#include "blocks/tag_relay.h"
#include "core/engines/bursts.h"

#include <gnuradio/io_signature.h>

#include <array>
#include <utility>

namespace gr::amlss
{

namespace
{
class burst_separator_impl : public burst_separator_c
{
public:
    burst_separator_impl(std::unique_ptr<::amlss::BurstSeparator> core, double sample_rate)
        : gr::block("burst_separator_c",
                    gr::io_signature::make(core->num_antennas(), core->num_antennas(),
                                           sizeof(gr_complex)),
                    gr::io_signature::make(0, 0, 0)),
          d_core(std::move(core)), d_clock(sample_rate)
    {
        message_port_register_out(d_port);
    }

    void reset() override
    {
        const std::lock_guard lock(d_mutex);
        d_core->reset();
    }

    /// One sample is left unread until the stream ends. Otherwise the scheduler would stop this
    /// block, and those after it, without a last call in which to send the last packets.
    void forecast(int, gr_vector_int& required) override
    {
        std::fill(required.begin(), required.end(),
                  input_ends_within(*this, [](int) { return 1; }) ? 1 : 2);
    }

    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star&) override
    {
        const int offered = *std::min_element(available.begin(), available.end());
        const bool is_last = input_ends_within(*this, [&](int) { return offered; });
        const int count = offered - !is_last;
        const std::lock_guard lock(d_mutex);
        d_tags.read(*this, 0, count, 0);
        int done = 0;
        d_tags.sift([&](const gr::tag_t& tag, int index, bool is_retune) {
            d_clock.note(tag);
            if (is_retune) {
                process(inputs, std::exchange(done, index), index);
                d_core->reset();
            }
            return false;
        });
        d_tags.write(*this, 0, count);
        process(inputs, done, count);
        if (is_last)
            d_core->finish();
        for (const ::amlss::Burst& burst : d_core->bursts())
            message_port_pub(d_port, pdu_of(burst));
        d_core->bursts().clear();
        d_clock.forget_before(d_core->settled());
        consume_each(count);
        return 0;
    }

private:
    void process(const gr_vector_const_void_star& inputs, int first, int last)
    {
        std::array<const gr_complex*, ::amlss::kMaxAntennas> in;
        for (size_t port = 0; port < inputs.size(); ++port)
            in[port] = static_cast<const gr_complex*>(inputs[port]) + first;
        d_core->process(in.data(), last - first);
    }

    pmt::pmt_t pdu_of(const ::amlss::Burst& burst) const
    {
        static const pmt::pmt_t start = pmt::intern("start"), mixing = pmt::intern("mixing"),
                                sinr = pmt::intern("sinr_db"), sender = pmt::intern("sender"),
                                state = pmt::intern("state"), collided = pmt::intern("collided"),
                                truncated = pmt::intern("truncated"),
                                offset = pmt::intern("frequency_offset");
        pmt::pmt_t metadata = d_clock.stamped(pmt::make_dict(), burst.start);
        const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
            metadata = pmt::dict_add(metadata, key, value);
        };
        add(start, pmt::from_uint64(burst.start));
        add(mixing, pmt::init_c32vector(burst.mixing.size(), burst.mixing));
        add(sinr, pmt::from_double(burst.sinr_db));
        add(sender, pmt::from_long(burst.sender));
        add(state, pmt::intern(burst.state));
        add(collided, pmt::from_bool(burst.collided));
        add(truncated, pmt::from_bool(burst.truncated));
        if (burst.frequency_offset)
            add(offset, pmt::from_double(*burst.frequency_offset));
        return pmt::cons(metadata, pmt::init_c32vector(burst.samples.size(), burst.samples));
    }

    const pmt::pmt_t d_port = pmt::intern("bursts");
    const std::unique_ptr<::amlss::BurstSeparator> d_core;
    fair_mutex d_mutex;
    tag_relay d_tags;
    stream_clock d_clock;
};
} // namespace

burst_separator_c::sptr burst_separator_c::make(int num_antennas, int max_length, int max_gap,
                                                double sample_rate)
{
    return gnuradio::make_block_sptr<burst_separator_impl>(
        std::make_unique<::amlss::BurstSeparator>(num_antennas, max_length, max_gap), sample_rate);
}

} // namespace gr::amlss
