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

    void forecast(int count, gr_vector_int& required) override
    {
        d_is_flushing = (d_flush || feeds_packets()) && input_ends_within(*this, 0) &&
                        d_flushed < this->latency();
        std::fill(required.begin(), required.end(), d_is_flushing ? 0 : count);
    }

    int general_work(int count, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override
    {
        if (!d_is_flushing) {
            d_flushed = 0;
            return Block::general_work(count, available, inputs, outputs);
        }
        static const std::vector<gr_complex> zeros(kPiece);
        gr_vector_const_void_star silence(inputs.size(), zeros.data());
        count = std::clamp(this->latency() - d_flushed, 0, std::min(count, kPiece));
        d_flushed += count;
        return this->work(count, silence, outputs);
    }

protected:
    virtual bool feeds_packets() const = 0;

private:
    static constexpr int kPiece = 4096;

    std::atomic<bool> d_flush = false;
    bool d_is_flushing = false;
    int d_flushed = 0;
};

} // namespace gr::amlss
