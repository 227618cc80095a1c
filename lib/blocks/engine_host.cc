#include "blocks/engine_host.h"

#include "blocks/messages.h"
#include "core/checks.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/io_signature.h>

#include <algorithm>
#include <utility>

namespace gr::amlss
{

namespace
{
/// Samples between chances for a setter or a status message. They also stay in the cache.
constexpr int kPiece = 4096;

const pmt::pmt_t& status_port()
{
    static const pmt::pmt_t name = pmt::intern("status");
    return name;
}

bool is_connected(gr::block& block, const pmt::pmt_t& port)
{
    return !pmt::is_null(block.message_subscribers(port));
}
} // namespace

engine_host::engine_host(gr::block& block, std::unique_ptr<::amlss::Engine> engine, int decimation)
    : d_block(block), d_engine(std::move(engine)), d_decimation(decimation),
      d_float_ports(block.input_signature()->sizeof_stream_item(0) == sizeof(float)),
      d_spare_inputs(d_engine->num_antennas(), d_float_ports ? kPiece : 0),
      d_spare_outputs(d_engine->num_outputs(), kPiece), d_outputs(d_engine->num_outputs())
{
    block.set_tag_propagation_policy(gr::block::TPP_DONT);
    block.message_port_register_out(status_port());
    block.message_port_register_in(pmt::intern("command"));
    block.set_msg_handler(pmt::intern("command"),
                          [this](const pmt::pmt_t& command) { on_command(command); });
}

void engine_host::set_status_interval(int samples)
{
    const std::lock_guard lock(d_mutex);
    d_status_interval = ::amlss::in_range("status_interval", samples, 1, 2e9);
}

void engine_host::on_command(const pmt::pmt_t& command)
{
    try {
        with_engine([&](::amlss::Engine& engine) { obey(command, engine); });
    } catch (const std::exception& error) { // a throw would end the block's thread
        gr::logger(d_block.alias()).warn("ignored a command: {}", error.what());
    }
}

int engine_host::work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs)
{
    const int taken = count * d_decimation, piece = kPiece / d_decimation * d_decimation;
    for (int done = 0; done < taken; done += piece)
        run_piece(inputs, outputs, done, std::min(taken - done, piece));
    return count;
}

void engine_host::run_piece(const gr_vector_const_void_star& inputs,
                            const gr_vector_void_star& outputs, int first, int count)
{
    std::unique_lock lock(d_mutex);
    const uint64_t position = d_engine->position();
    d_tags.read(d_block, first, count, d_engine->latency());
    d_engine->set_tracing(is_connected(d_block, trace_port()));
    int done = 0;
    d_tags.sift([&](gr::tag_t& tag, int index, bool is_retune) {
        if (index > done)
            separate(inputs, outputs, first + done, index - done);
        done = index;
        if (is_retune && !d_engine->frozen())
            d_engine->reacquire();
        return take_tag(tag);
    });
    separate(inputs, outputs, first + done, count - done);
    d_tags.write(d_block, first, count, d_decimation);

    const bool status_due =
        !d_engine->events().empty() || position + count - d_last_status >= d_status_interval;
    d_piece_position = position / d_decimation;
    d_piece_first = first / d_decimation;
    tag_events();
    pmt::pmt_t status;
    if (status_due) {
        d_last_status = position + count;
        if (is_connected(d_block, status_port()))
            status = completed(status_message(d_engine->status(), d_last_status / d_decimation));
    }
    const auto decisions = std::exchange(d_engine->decisions(), {});
    lock.unlock();
    for (const ::amlss::Decision& decision : decisions)
        d_block.message_port_pub(trace_port(), trace_message(decision));
    if (status)
        d_block.message_port_pub(status_port(), status);
}

void engine_host::separate(const gr_vector_const_void_star& inputs,
                           const gr_vector_void_star& outputs, int first, int count)
{
    const size_t num_ports = d_engine->num_outputs();
    const size_t direct_ports = d_float_ports ? 0 : outputs.size();
    std::array<const gr_complex*, ::amlss::kMaxAntennas> in;
    std::vector<gr_complex*>& out = d_outputs;
    for (size_t port = 0; port < inputs.size(); ++port) {
        if (d_float_ports)
            std::copy_n(static_cast<const float*>(inputs[port]) + first, count,
                        d_spare_inputs[port]);
        in[port] = d_float_ports ? d_spare_inputs[port]
                                 : static_cast<const gr_complex*>(inputs[port]) + first;
    }
    for (size_t port = 0; port < num_ports; ++port)
        out[port] = port < direct_ports
                        ? static_cast<gr_complex*>(outputs[port]) + first / d_decimation
                        : d_spare_outputs[port];
    d_engine->process(in.data(), out.data(), count);
    for (size_t port = direct_ports; port < outputs.size(); ++port)
        std::transform(out[port], out[port] + count, static_cast<float*>(outputs[port]) + first,
                       [](gr_complex sample) { return sample.real(); });
}

void engine_host::tag_events()
{
    static const pmt::pmt_t start = pmt::intern("source_start"), end = pmt::intern("source_end"),
                            id = pmt::intern("source_id");
    for (const ::amlss::Event& event : d_engine->events()) {
        if (event.appeared)
            add_tag(event.port, event.position, id, pmt::from_long(event.source));
        add_tag(event.port, event.position, event.appeared ? start : end,
                pmt::from_long(event.port));
    }
    d_engine->events().clear();
    add_tags();
}

void engine_host::add_tag(int port, uint64_t position, const pmt::pmt_t& key,
                          const pmt::pmt_t& value)
{
    if (port >= d_block.detail()->noutputs())
        return;
    gr::tag_t tag;
    tag.offset = d_block.nitems_written(port) + d_piece_first +
                 std::max(position, d_piece_position) - d_piece_position;
    tag.srcid = d_block.alias_pmt();
    tag.key = key;
    tag.value = value;
    d_block.detail()->add_item_tag(port, tag);
}

} // namespace gr::amlss
