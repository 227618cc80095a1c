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
    engine_host(gr::block& block, std::unique_ptr<::amlss::Engine> engine);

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

private:
    void run_piece(const gr_vector_const_void_star& inputs, const gr_vector_void_star& outputs,
                   int first, int count);
    void separate(const gr_vector_const_void_star& inputs, const gr_vector_void_star& outputs,
                  int first, int count);
    void tag_events(int first, uint64_t position, size_t connected_ports);
    void on_command(const pmt::pmt_t& command);

    gr::block& d_block;
    const std::unique_ptr<::amlss::Engine> d_engine;
    const bool d_float_ports;
    mutable fair_mutex d_mutex;
    tag_relay d_tags;
    ::amlss::Channels d_spare_inputs, d_spare_outputs; // for float and unconnected ports
    uint64_t d_status_interval = 16384;
    uint64_t d_last_status = 0;
};

} // namespace gr::amlss
