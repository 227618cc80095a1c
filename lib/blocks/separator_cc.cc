#include "blocks/messages.h"
#include "blocks/separator_shell.h"
#include "core/engines/linear.h"
#include "core/pinnable.h"

#include <gnuradio/amlss/separator_cc.h>

namespace gr::amlss
{

namespace
{
class pinnable_shell : public separator_shell<separator_cc>
{
public:
    explicit pinnable_shell(std::unique_ptr<::amlss::Engine> core)
        : gr::sync_block("separator_cc", inputs(*core), outputs(*core)),
          separator_shell("separator_cc", std::move(core))
    {
    }

    void pin_column(int port, const std::vector<gr_complex>& column) override
    {
        with_core([&](auto& core) { ::amlss::pinnable(core).pin_column(port, column); });
    }
};
} // namespace

separator_cc::sptr separator_cc::make(int num_antennas, int num_sources, int num_taps,
                                      int lookahead, bool rest)
{
    const sptr block = gnuradio::make_block_sptr<pinnable_shell>(::amlss::linear::make_separator(
        num_antennas, num_sources, num_taps, lookahead, false, rest));
    block->message_port_register_out(trace_port());
    return block;
}

} // namespace gr::amlss
