// The sizes of the filter bank, and places in its spectrum.
#pragma once

#include "core/types.h"

#include <algorithm>
#include <cmath>

namespace amlss::wideband
{

/// Bins in a cell, the step of every search: 0.05% of the band.
constexpr int kCell = 8;

/// Frames overlap by a quarter, and by at least this many samples.
constexpr int kLeastOverlap = 4096;

/// The least of 4, 5, 6 and 7 times a power of two that is no less than `size`: FFTW is fast there.
inline int fast_size(int size)
{
    int step = 1;
    while (size > 8 * step)
        step *= 2;
    return (size + step - 1) / step * step;
}

inline int wrapped(int64_t index, int size)
{
    return (index % size + size) % size;
}

/// Calls `action(bin, index, count)` for each unbroken run of `count` bins from `first` on.
template <typename Action>
void for_runs(int first, int count, int circle, Action&& action)
{
    for (int index = 0, run; index < count; index += run) {
        const int bin = wrapped(first + index, circle);
        run = std::min(count - index, circle - bin);
        action(bin, index, run);
    }
}

/// A frame of the stream, at the input's rate or a lower one.
struct Framing {
    int size;

    int overlap() const { return size / 4; }
    int hop() const { return size - overlap(); }
    int cells() const { return size / kCell; }

    /// Flat, with edges that add up to `scale` where frames overlap.
    std::vector<float> taper(double scale) const
    {
        std::vector<float> gains(size, scale);
        for (int t = 0; t < overlap(); ++t)
            gains[t] = gains[size - 1 - t] =
                scale * std::pow(std::sin(M_PI / 2 * (t + 0.5) / overlap()), 2);
        return gains;
    }
};

/// Adjacent cells. They may run on past the end of the spectrum, which is a circle.
struct Cells {
    int first, count;

    int end() const { return first + count; }

    bool contains(const Cells& other, int circle) const
    {
        return count >= circle || wrapped(other.first - first, circle) + other.count <= count;
    }
    bool meets(const Cells& other, int circle) const
    {
        return wrapped(other.first - first, circle) < count ||
               wrapped(first - other.first, circle) < other.count;
    }
    Cells widened(int margin) const { return {first - margin, count + 2 * margin}; }
};

/// What the radio is tuned to, in hertz.
struct Dial {
    double frequency = 0, sample_rate = 1;

    double hertz(double cycles_per_sample) const
    {
        return frequency + sample_rate * std::remainder(cycles_per_sample, 1.0);
    }
};

} // namespace amlss::wideband
