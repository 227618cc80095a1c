#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::amlss
{

/// Whether some input has ended with at most `left(port)` items unread.
template <typename Left>
bool input_ends_within(const gr::block& block, Left&& left)
{
    const auto detail = block.detail();
    for (int port = 0; port < detail->ninputs(); ++port) {
        const auto reader = detail->input(port);
        const gr::thread::scoped_lock lock(*reader->mutex());
        if (reader->done() && reader->items_available() <= left(port))
            return true;
    }
    return false;
}

} // namespace gr::amlss
