#pragma once

#include "core/underdetermined/span.h"

#include <algorithm>

namespace amlss::underdetermined
{

/// The latest samples of a stream, in one piece. Before the stream's start lie zeros.
class History
{
public:
    /// Keeps at least `length` samples, and takes up to that many at a time.
    History(int antennas, int length)
        : antennas_(antennas), length_(length), end_(length),
          samples_(antennas, kLengths * length + kMaxLanes)
    {
    }

    void append(Inputs in, size_t first, int count)
    {
        if (end_ + count > kLengths * length_) {
            for (int a = 0; a < antennas_; ++a)
                std::copy_n(samples_[a] + end_ - length_, length_, samples_[a]);
            end_ = length_;
        }
        for (int a = 0; a < antennas_; ++a)
            std::copy_n(in[a] + first, count, samples_[a] + end_);
        end_ += count;
        time_ += count;
    }

    /// The `count` samples that start `age` samples ago.
    Span recent(int age, int count) const
    {
        return {advanced<const Sample>(samples_.data(), antennas_, end_ - age), antennas_, count,
                time_ - age};
    }

    /// The number of samples so far.
    int64_t time() const { return time_; }

private:
    static constexpr int kLengths = 3; // of room, so that the kept samples are seldom moved

    const int antennas_, length_;
    int end_;
    int64_t time_ = 0;
    Channels samples_;
};

} // namespace amlss::underdetermined
