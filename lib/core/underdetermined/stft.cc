#include "core/underdetermined/stft.h"

#include <algorithm>

namespace amlss::underdetermined
{

Stft::Stft(int size, bool real)
    : size_(size), real_(real), analysis_(size), synthesis_(size), fft_(size, real)
{
    for (int t = 0; t < size; ++t) {
        // Alternating signs move zero frequency to the middle, next to both its neighbours.
        const double window = std::sin(M_PI * (t + 0.5) / size) * (real || t % 2 == 0 ? 1 : -1);
        analysis_[t] = float(window * std::sqrt(2.0 / size));
        synthesis_[t] = float(window / std::sqrt(2.0 * size));
    }
}

void Stft::analyse(const Sample* samples, Sample* spectrum)
{
    if (real_)
        std::transform(samples, samples + size_, analysis_.begin(), real_time(),
                       [](const Sample& sample, float weight) { return sample.real() * weight; });
    else
        std::transform(samples, samples + size_, analysis_.begin(), fft_.time(), std::multiplies());
    fft_.forward();
    std::copy_n(fft_.bins(), bins(), spectrum);
}

void Stft::synthesise(const Sample* spectrum, Sample* samples)
{
    std::copy_n(spectrum, bins(), fft_.bins());
    fft_.inverse();
    const auto add = [&](const auto* time) {
        for (int t = 0; t < size_; ++t)
            samples[t] += time[t] * synthesis_[t];
    };
    real_ ? add(real_time()) : add(fft_.time());
}

} // namespace amlss::underdetermined
