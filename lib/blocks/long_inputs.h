#pragma once

#include <gnuradio/block.h>

namespace gr::amlss
{

/// Gives a block's inputs four times the usual buffer. A radio can then go on through a search,
/// and the block is woken less often for a few samples.
///
/// The scheduler makes such buffers only for a decimator, so the block claims that rate from the
/// check of the flowgraph until its start, during which they are allocated.
template <typename Block>
class long_inputs : public Block
{
public:
    bool check_topology(int, int) override
    {
        const long most = this->max_output_buffer(0);
        if (most <= 0 || most >= kUsualItems) // otherwise the user wants low latency
            this->set_relative_rate(1, kItems / 2 - this->history());
        return true;
    }

    bool start() override
    {
        this->set_relative_rate(1, 1);
        return true;
    }

private:
    static constexpr int kUsualItems = 8192, kItems = 32768;
};

} // namespace gr::amlss
