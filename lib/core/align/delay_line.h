// Whole and fractional delays of one channel.
#pragma once

#include "core/align/delay_kernels.h"

#include <array>

namespace amlss
{

/// A delay in samples, with the filter for its fraction.
class Delay
{
public:
    /// A fractional delay is at least this long. It keeps errors below -70 dB in 85% of the band.
    static constexpr int kReach = kFilterTaps / 2;

    explicit Delay(double samples = 0);

    /// How far back it reads.
    size_t span() const { return whole_ + (fractional_ ? kReach : 0); }

private:
    friend class DelayLine;
    size_t whole_;
    bool fractional_;
    std::array<float, kFilterTaps> taps_{};
};

/// The recent past of a channel, in one piece. Parts that are not finite or are huge become 0.
class DelayLine
{
public:
    /// The most samples in one `write`.
    static constexpr size_t kLongestWrite = 1024;

    explicit DelayLine(size_t span = 0) { reserve(span); }

    /// Keeps at least `span` samples before those last written.
    void reserve(size_t span);

    void write(const Sample* in, size_t count);

    /// The last `count` samples.
    Sample* last(size_t count) { return samples_.data() + end_ - count; }

    /// The last `count` samples, delayed.
    void read(const Delay& delay, Sample* out, size_t count) const;

private:
    std::vector<Sample> samples_;
    size_t span_ = 0, end_ = 0;
};

} // namespace amlss
