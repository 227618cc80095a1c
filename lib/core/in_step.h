#pragma once

#include "core/channels.h"

#include <algorithm>

namespace amlss
{

/// Passes a record through `stream.process` and takes out `stream.latency()`.
template <typename Stream>
void stream_in_step(Stream& stream, int num_inputs, int num_outputs, Inputs in, Outputs out,
                    size_t count)
{
    const size_t delay = stream.latency(), head = std::min(delay, count);
    const Channels zeros(num_inputs, delay), dropped(num_outputs, delay);
    stream.process(in, dropped.data(), head);
    stream.process(zeros.data(), dropped.data(), delay - head);
    stream.process(advanced(in, num_inputs, head).data(), out, count - head);
    stream.process(zeros.data(), advanced(out, num_outputs, count - head).data(), head);
}

} // namespace amlss
