#pragma once

#include "core/fft.h"

namespace amlss::underdetermined
{

/// Short-time spectra with a sine window and half overlap. White noise keeps its variance.
/// Complex signals have their bins in order of frequency; real ones have those from 0 up.
class Stft
{
public:
    Stft(int size, bool real);

    int hop() const { return size_ / 2; }
    int bins() const { return real_ ? size_ / 2 + 1 : size_; }

    void analyse(const Sample* samples, Sample* spectrum);

    /// Adds one window's worth to `samples`.
    void synthesise(const Sample* spectrum, Sample* samples);

private:
    float* real_time() { return reinterpret_cast<float*>(fft_.time()); }

    const int size_;
    const bool real_;
    std::vector<float> analysis_, synthesis_;
    Fft fft_;
};

} // namespace amlss::underdetermined
