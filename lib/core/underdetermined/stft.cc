#include "core/underdetermined/stft.h"

namespace amlss::underdetermined
{

Stft::Stft(int size, bool real)
    : size_(size), real_(real), analysis_(size), synthesis_(size), real_samples_(size),
      samples_(size)
{
    fft_.SetFlag(Eigen::FFT<float>::HalfSpectrum);
    fft_.SetFlag(Eigen::FFT<float>::Unscaled);
    for (int t = 0; t < size; ++t) {
        // Alternating signs move zero frequency to the middle, next to both its neighbours.
        const double window = std::sin(M_PI * (t + 0.5) / size) * (real || t % 2 == 0 ? 1 : -1);
        analysis_[t] = float(window * std::sqrt(2.0 / size));
        synthesis_[t] = float(window / std::sqrt(2.0 * size));
    }
    // Eigen allocates its plans at their first use, which must not be in a running block.
    std::vector<Sample> silence(size), spectrum(size);
    analyse(silence.data(), spectrum.data());
    synthesise(spectrum.data(), silence.data());
}

void Stft::analyse(const Sample* samples, Sample* spectrum)
{
    if (real_) {
        for (int t = 0; t < size_; ++t)
            real_samples_[t] = samples[t].real() * analysis_[t];
        fft_.fwd(spectrum, real_samples_.data(), size_);
    } else {
        for (int t = 0; t < size_; ++t)
            samples_[t] = samples[t] * analysis_[t];
        fft_.fwd(spectrum, samples_.data(), size_);
    }
}

void Stft::synthesise(const Sample* spectrum, Sample* samples)
{
    if (real_) {
        fft_.inv(real_samples_.data(), spectrum, size_);
        for (int t = 0; t < size_; ++t)
            samples[t] += real_samples_[t] * synthesis_[t];
    } else {
        fft_.inv(samples_.data(), spectrum, size_);
        for (int t = 0; t < size_; ++t)
            samples[t] += samples_[t] * synthesis_[t];
    }
}

} // namespace amlss::underdetermined
