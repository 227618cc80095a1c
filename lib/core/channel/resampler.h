// A stream as another clock samples it.
#pragma once

#include "core/align/delay_line.h"

namespace amlss
{

/// Output t is the input at the time (1 + offset) t - kLatency - lag.
class Resampler
{
public:
    static constexpr int kLatency = Delay::kReach;
    /// Far beyond any crystal. It keeps the count of a call's inputs within 64 bits.
    static constexpr double kLargestOffset = 1e-3;

    /// `lag` is from 0 to 1.
    explicit Resampler(double offset = 0, double lag = 0);

    /// Goes on from the time that has been reached.
    void set_offset(double offset);

    /// The inputs that the next `count` outputs take.
    size_t needed(size_t count) const;

    /// The most outputs that `inputs` samples are enough for.
    size_t yield(size_t inputs) const;

    /// Reads needed(count) samples.
    void process(const Sample* in, Sample* out, size_t count);

private:
    size_t steady_run(size_t most) const;
    void interpolate(Sample* out, size_t count);

    int64_t lag_, step_; // the next output's lag, and what each output takes off it, in fixed point
    DelayLine line_;
    std::vector<Sample> later_;
};

} // namespace amlss
