#include "blocks/messages.h"
#include "blocks/separator_shell.h"
#include "core/engines/linear.h"

#include <gnuradio/amlss/separator_cc.h>

namespace gr::amlss
{

separator_cc::sptr separator_cc::make(int num_antennas, int num_sources, int num_taps,
                                      int lookahead, bool rest)
{
    const sptr block = make_shell<separator_cc>(
        "separator_cc", ::amlss::linear::make_separator(num_antennas, num_sources, num_taps,
                                                        lookahead, false, rest));
    block->message_port_register_out(trace_port());
    return block;
}

} // namespace gr::amlss
