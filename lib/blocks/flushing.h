#pragma once

#include "blocks/stream_end.h"

#include <atomic>

namespace gr::amlss
{

/// Lets a sync block with a latency() go on when its input has ended, as if that many zeros
/// followed. It always does so before a tagged-stream block, which would lose the last packets.
template <typename Block>
class flushing : public Block
{
public:
    void set_flush(bool flush) override { d_flush = flush; }

    void forecast(int count, gr_vector_int& required) final
    {
        d_is_flushing = false;
        if (d_flush || feeds_packets()) {
            forecast_stream(1, required);
            d_is_flushing =
                input_ends_within(*this, [&](int port) { return required[port] - 1; }) &&
                d_flushed < this->latency();
        }
        if (d_is_flushing)
            std::fill(required.begin(), required.end(), 0);
        else
            forecast_stream(count, required);
    }

    int general_work(int count, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) final
    {
        if (!d_is_flushing) {
            d_flushed = 0;
            return work_on_stream(count, available, inputs, outputs);
        }
        const int step = inputs_per_output();
        count = std::clamp((this->latency() - d_flushed + step - 1) / step, 0, count);
        d_flushed += count * step;
        gr_vector_int required(inputs.size());
        forecast_stream(count, required);
        // A block that resamples may take more than it forecasts.
        const std::vector<gr_complex> zeros(
            2 * *std::max_element(required.begin(), required.end()) + 1);
        gr_vector_const_void_star silence(inputs.size(), zeros.data());
        this->work(count, silence, outputs);
        for (size_t port = 0; port < inputs.size(); ++port) // so that no tag is read twice
            this->consume(port, std::min(required[port], available[port]));
        return count;
    }

protected:
    virtual bool feeds_packets() const = 0;

    /// A block that changes the rate overrides these, in place of the two above.
    virtual int inputs_per_output() const { return 1; }
    virtual void forecast_stream(int count, gr_vector_int& required)
    {
        Block::forecast(count, required);
    }
    virtual int work_on_stream(int count, gr_vector_int& available,
                               gr_vector_const_void_star& inputs, gr_vector_void_star& outputs)
    {
        return Block::general_work(count, available, inputs, outputs);
    }

private:
    std::atomic<bool> d_flush = false;
    bool d_is_flushing = false;
    int d_flushed = 0;
};

} // namespace gr::amlss
