#pragma once

#include <gnuradio/block.h>

#include <utility>

namespace gr::amlss
{

/// Gives a block's inputs and outputs four times the usual buffer. A radio can then go on through
/// a search, and the scheduler wakes its threads less often.
///
/// A block can size the buffers upstream of it only through its output multiple. That is raised
/// just while they are allocated, since it would otherwise drop the end of a stream.
template <typename Block>
class long_buffers : public Block
{
public:
    bool check_topology(int, int num_outputs) override
    {
        if (this->output_multiple() > 1)
            return true;
        for (int port = 0; port < num_outputs; ++port) {
            const long most = this->max_output_buffer(port), least = this->min_output_buffer(port);
            if (most > 0 && most < 2 * kMultiple) // the user wants low latency
                return true;
            if (least > 2 * kMultiple) // the scheduler rounds down
                this->set_min_output_buffer(port, (least + kMultiple - 1) / kMultiple * kMultiple);
        }
        this->set_output_multiple(kMultiple);
        d_raised = true;
        return true;
    }

    bool start() override
    {
        if (std::exchange(d_raised, false))
            this->set_output_multiple(1);
        return true;
    }

private:
    static constexpr int kMultiple = 16384; // half a buffer
    bool d_raised = false;
};

} // namespace gr::amlss
