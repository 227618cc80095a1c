#pragma once

#include "core/types.h"

#include <memory>

struct fftwf_plan_s;

namespace amlss
{

/// Unscaled Fourier transforms between two buffers of its own. Only making one allocates.
class Fft
{
public:
    /// A real signal takes the first `size` floats of time(), and has size / 2 + 1 bins.
    explicit Fft(int size, bool real = false);

    Sample* time() { return time_.get(); }
    Sample* bins() { return bins_.get(); }

    void forward();

    /// Leaves the bins undefined.
    void inverse();

private:
    struct Free {
        void operator()(Sample* buffer) const;
        void operator()(fftwf_plan_s* plan) const;
    };

    void plan_quarters(int quarter);

    std::unique_ptr<Sample, Free> time_, bins_, parts_;
    std::vector<Sample> turns_;
    std::unique_ptr<fftwf_plan_s, Free> forward_, inverse_;
};

} // namespace amlss
