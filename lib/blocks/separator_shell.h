#pragma once

#include "blocks/engine_host.h"
#include "blocks/flushing.h"
#include "blocks/long_inputs.h"

#include <gnuradio/amlss/separator_block.h>
#include <gnuradio/io_signature.h>

namespace gr::amlss
{

/// Implements the public block `Interface` with an engine of type `Core`. A block with no
/// settings of its own is one call of make_shell(); others derive from this and use with_core().
template <typename Interface, typename Core = ::amlss::Engine, typename Host = engine_host>
class separator_shell : public flushing<long_inputs<Interface>>
{
public:
    /// A derived class passes the same arguments of sync_block, since that base is virtual.
    separator_shell(const std::string& name, std::unique_ptr<Core> core,
                    size_t item_size = sizeof(gr_complex))
        : gr::sync_block(name, inputs(*core, item_size), outputs(*core, item_size)),
          d_host(*this, std::move(core))
    {
    }

    void reset() override
    {
        with_core([](Core& core) { core.reset(); });
    }
    void set_frozen(bool frozen) override
    {
        with_core([&](Core& core) { core.set_frozen(frozen); });
    }
    bool frozen() const override
    {
        return with_core([](Core& core) { return core.frozen(); });
    }
    void set_demixing(const matrix& weights) override
    {
        with_core([&](Core& core) { core.set_demixing(weights); });
    }
    void set_status_interval(int samples) override { d_host.set_status_interval(samples); }
    int latency() const override
    {
        return with_core([](Core& core) { return int(core.latency()); });
    }
    amlss::status status() const override
    {
        return with_core([](Core& core) { return core.status(); });
    }

    int work(int count, gr_vector_const_void_star& in, gr_vector_void_star& out) override
    {
        return d_host.work(count, in, out);
    }

protected:
    static gr::io_signature::sptr inputs(const Core& core, size_t item_size = sizeof(gr_complex))
    {
        return gr::io_signature::make(core.num_antennas(), core.num_antennas(), item_size);
    }
    static gr::io_signature::sptr outputs(const Core& core, size_t item_size = sizeof(gr_complex))
    {
        return gr::io_signature::make(1, core.num_outputs(), item_size);
    }

    /// Calls `action(core)` between two calls of work().
    template <typename Action>
    auto with_core(Action&& action) const
    {
        return d_host.with_engine(
            [&](::amlss::Engine& engine) { return action(static_cast<Core&>(engine)); });
    }

private:
    bool feeds_packets() const override { return d_host.feeds_packets(); }

    Host d_host;
};

template <typename Interface>
std::shared_ptr<Interface> make_shell(const std::string& name,
                                      std::unique_ptr<::amlss::Engine> engine,
                                      size_t item_size = sizeof(gr_complex))
{
    return gnuradio::make_block_sptr<separator_shell<Interface>>(name, std::move(engine),
                                                                 item_size);
}

} // namespace gr::amlss
