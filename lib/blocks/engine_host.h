#pragma once

#include "blocks/fair_mutex.h"
#include "blocks/tag_relay.h"
#include "core/channels.h"
#include "core/engine.h"

#include <gnuradio/block.h>

#include <memory>

namespace gr::amlss
{

/// Runs an engine for a block: ports, tags, messages and locking.
class engine_host
{
public:
    /// The engine takes `decimation` samples for each that it puts out.
    engine_host(gr::block& block, std::unique_ptr<::amlss::Engine> engine, int decimation = 1);
    virtual ~engine_host() = default;

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs);

    void set_status_interval(int samples);

    bool feeds_packets() const { return d_tags.feeds_packets(); }

    /// Calls `action(engine)` between two calls of work().
    template <typename Action>
    auto with_engine(Action&& action) const
    {
        const std::lock_guard lock(d_mutex);
        return action(*d_engine);
    }

protected:
    /// Sees each tag from upstream just before its sample. Returns whether to pass it on.
    virtual bool take_tag(gr::tag_t&) { return true; }

    /// May call add_tag() for the samples just put out.
    virtual void add_tags() {}
    void add_tag(int port, uint64_t position, const pmt::pmt_t& key, const pmt::pmt_t& value);

    virtual pmt::pmt_t completed(pmt::pmt_t status) const { return status; }

private:
    void run_piece(const gr_vector_const_void_star& inputs, const gr_vector_void_star& outputs,
                   int first, int count);
    void separate(const gr_vector_const_void_star& inputs, const gr_vector_void_star& outputs,
                  int first, int count);
    void tag_events();
    void on_command(const pmt::pmt_t& command);

    gr::block& d_block;
    const std::unique_ptr<::amlss::Engine> d_engine;
    const int d_decimation;
    const bool d_float_ports;
    mutable fair_mutex d_mutex;
    tag_relay d_tags;
    ::amlss::Channels d_spare_inputs, d_spare_outputs; // for float and unconnected ports
    std::vector<gr_complex*> d_outputs;
    uint64_t d_piece_position = 0; // the first output sample of this piece, as the engine counts
    int d_piece_first = 0;         // and as this call of work() does
    uint64_t d_status_interval = 16384;
    uint64_t d_last_status = 0;
};

} // namespace gr::amlss
