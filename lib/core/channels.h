// Buffers and pointers for several channels of samples.
#pragma once

#include "core/types.h"

#include <array>

namespace amlss
{

/// The same channels, `offset` samples on.
template <typename Item>
std::array<Item*, kMaxAntennas> advanced(Item* const* channels, int count, ptrdiff_t offset)
{
    std::array<Item*, kMaxAntennas> moved;
    for (int channel = 0; channel < count; ++channel)
        moved[channel] = channels[channel] + offset;
    return moved;
}

/// Zeroed storage for channels of equal length.
class Channels
{
public:
    Channels(int count, size_t length) : samples_(count * length), pointers_(count)
    {
        for (int channel = 0; channel < count; ++channel)
            pointers_[channel] = samples_.data() + channel * length;
    }
    Channels(Channels&&) = default;
    Channels& operator=(Channels&&) = default;

    Outputs data() const { return pointers_.data(); }
    Sample* operator[](int channel) const { return pointers_[channel]; }

private:
    std::vector<Sample> samples_;
    std::vector<Sample*> pointers_;
};

} // namespace amlss
