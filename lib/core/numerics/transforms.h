#pragma once

#include "core/fft.h"
#include "core/kernels/planes.h"

#include <map>

namespace amlss::linear
{

/// The least power of two that is no less than `length`.
inline size_t power_of_two(double length)
{
    size_t size = 1;
    while (size < length)
        size *= 2;
    return size;
}

/// Fourier transforms of any size, each planned once.
class Transforms
{
public:
    Fft& of_size(size_t size) { return plans_.try_emplace(size, int(size)).first->second; }

    /// Transforms `length` samples, padded with zeros to a power of two. The result holds the bins.
    Fft& forward(kernels::Plane signal, size_t length)
    {
        const size_t size = power_of_two(length);
        Fft& fft = of_size(size);
        Sample* const time = fft.time();
        for (size_t t = 0; t < length; ++t)
            time[t] = {signal.re[t], signal.im[t]};
        std::fill(time + length, time + size, Sample());
        fft.forward();
        return fft;
    }

private:
    std::map<size_t, Fft> plans_;
};

} // namespace amlss::linear
