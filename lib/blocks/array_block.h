#pragma once

#include "blocks/fair_mutex.h"
#include "blocks/flushing.h"
#include "blocks/tag_relay.h"
#include "core/types.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/sync_block.h>

#include <array>
#include <memory>

namespace gr::amlss
{

/// Ports, tags and locking for a block that is no separator. `Core` has process() and latency().
template <typename Interface, typename Core>
class array_block : public flushing<Interface>
{
public:
    int latency() const override { return core()->latency(); }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        std::array<const gr_complex*, ::amlss::kMaxAntennas> in;
        std::array<gr_complex*, ::amlss::kMaxAntennas> out;
        for (size_t port = 0; port < inputs.size(); ++port)
            in[port] = static_cast<const gr_complex*>(inputs[port]);
        for (size_t port = 0; port < outputs.size(); ++port)
            out[port] = static_cast<gr_complex*>(outputs[port]);
        const auto locked = core();
        d_tags.read(*this, 0, count, locked->latency());
        locked->process(in.data(), out.data(), count);
        d_tags.write(*this, 0, count);
        return count;
    }

protected:
    explicit array_block(std::unique_ptr<Core> core) : d_core(std::move(core))
    {
        this->set_tag_propagation_policy(gr::block::TPP_DONT);
    }

    static gr::io_signature::sptr ports(int count)
    {
        return gr::io_signature::make(count, count, sizeof(gr_complex));
    }

    struct locked_core {
        std::unique_lock<fair_mutex> lock;
        Core* core;
        Core* operator->() const { return core; }
    };

    /// The core, kept from work() while the result lives.
    locked_core core() const { return {std::unique_lock(d_mutex), d_core.get()}; }

    tag_relay d_tags;

private:
    bool feeds_packets() const override { return d_tags.feeds_packets(); }

    const std::unique_ptr<Core> d_core;
    mutable fair_mutex d_mutex;
};

} // namespace gr::amlss
