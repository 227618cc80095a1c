#include "core/align/spectra.h"

#include "core/align/delay_kernels.h"

#include <algorithm>

namespace amlss::alignment
{

namespace
{
constexpr double kTaperedShare =
    0.125;                            // at each end: hard edges would look aligned on all antennas
constexpr float kImpulseSize = 8;     // times the size of all but a tenth of the samples
constexpr float kKnee = 100;          // bins this far above the noise floor all weigh the same
constexpr float kLowestFloor = 1e-6f; // of the mean power; below it lies only the taper's leakage
constexpr int kLineBand = 64; // bins: far wider than a line, and narrower than a modulated signal
constexpr float kLineRatio = 30;     // times its band's median, which noise does not reach
constexpr float kLineShare = 0.002f; // of the power; less is the edge of a signal's band
constexpr int kLineReach = 16;       // bins to each side, over which the taper spreads a line
constexpr size_t kMostTones = 6;     // more lines are a periodic source, which does show delay
constexpr int kSubsample = 512;      // values enough for a quantile

/// Of `value(index)` for indices below `count`, leaving out zeros.
template <typename Value>
float quantile(int count, double share, Value&& value)
{
    std::array<float, 2 * kSubsample> some;
    int found = 0;
    for (int index = 0; index < count; index += (count / kSubsample) | 1)
        found += (some[found] = value(index)) != 0;
    float* const wanted = some.data() + int(share * found);
    std::nth_element(some.data(), wanted, some.data() + found);
    return found ? *wanted : 0;
}

/// Zero on and beside each lone spectral line, and one elsewhere. A tone says nothing of delay, but
/// in a crowded scene a false one can turn it onto another source. A comb of lines is kept.
Eigen::ArrayXf without_tones(const Eigen::ArrayXf& power)
{
    const int size = power.size();
    const float least = kLineShare * power.sum();
    std::vector<int> lines;
    for (int first = 0; first < size; first += kLineBand) {
        Eigen::Array<float, kLineBand, 1> band = power.segment<kLineBand>(first);
        int highest;
        const float peak = band.maxCoeff(&highest);
        std::nth_element(band.begin(), band.begin() + kLineBand / 2, band.end());
        if (peak > kLineRatio * band[kLineBand / 2] && peak > least)
            lines.push_back(first + highest);
    }
    Eigen::ArrayXf kept = Eigen::ArrayXf::Ones(size);
    for (const int line : lines)
        for (int offset = -kLineReach; offset <= kLineReach && lines.size() <= kMostTones; ++offset)
            kept[(line + offset + size) % size] = 0;
    return kept;
}

float size_of(Sample sample)
{
    return std::max(std::abs(sample.real()), std::abs(sample.imag()));
}
} // namespace

Spectra::Spectra(int num_antennas, int size) : bins_(size, num_antennas), scratch_(size)
{
    fft_.SetFlag(Eigen::FFT<float>::Unscaled);
}

void Spectra::analyse(Inputs windows, int count)
{
    if (taper_.size() != count) {
        taper_.resize(count);
        for (int time = 0; time < count; ++time) {
            const double rise = std::min(time + 0.5, count - time - 0.5) / (kTaperedShare * count);
            const double gain = rise < 1 ? 0.5 - 0.5 * std::cos(M_PI * rise) : 1;
            taper_[time] = time % 2 ? -gain : gain; // the sign centres the spectrum
        }
        independence_ = (1 - kTaperedShare) * count / size();
    }
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        transform(windows[antenna], count, bins_.col(antenna).data());

    Eigen::ArrayXf power = Eigen::ArrayXf::Zero(size());
    for (const auto spectrum : bins_.colwise())
        power += spectrum.array().abs2();
    const float floor = std::max(quantile(size(), 0.25, [&](int bin) { return power[bin]; }),
                                 kLowestFloor * power.mean());
    if (floor == 0)
        return;
    unweighting_ = (power + kKnee * floor).sqrt();
    const Eigen::ArrayXf weights = unweighting_.inverse() * without_tones(power);
    for (auto spectrum : bins_.colwise()) {
        spectrum.array() *= weights;
        spectrum.normalize();
    }
}

void Spectra::transform(const Sample* window, int count, Sample* spectrum)
{
    auto samples = scratch_.head(count);
    copy_finite(window, samples.data(), count);
    scratch_.tail(size() - count).setZero();
    // Medians first, so that DC does not hide impulses. A constant channel leaves exact zeros.
    const Sample centre(quantile(count, 0.5, [&](int time) { return samples[time].real(); }),
                        quantile(count, 0.5, [&](int time) { return samples[time].imag(); }));
    for (Sample& sample : samples) // a gap stays a gap
        sample = sample == Sample() ? sample : sample - centre;
    const float usual = quantile(count, 0.9, [&](int time) { return size_of(samples[time]); });
    const float limit = std::max(kImpulseSize * usual, std::numeric_limits<float>::min());
    for (Sample& sample : samples)
        sample *= 1 / std::max(limit, size_of(sample));
    samples = (samples.array() - samples.mean()) * taper_.array();
    samples.normalize();
    fft_.fwd(spectrum, scratch_.data(), size());
}

void Spectra::advanced(int antenna, double lag, Eigen::Ref<Eigen::VectorXcf> spectrum) const
{
    constexpr int kRun = 64;
    Eigen::Array<Sample, kRun, 1> turns;
    for (int bin = 0; bin < kRun; ++bin)
        turns[bin] = Sample(std::polar(1.0, (frequency(bin) - frequency(0)) * lag));
    for (int first = 0; first < size(); first += kRun)
        spectrum.segment<kRun>(first) = bins_.col(antenna).segment<kRun>(first).array() * turns *
                                        Sample(std::polar(1.0, frequency(first) * lag));
}

void Spectra::add_correlation(const Eigen::VectorXcf& cross, Eigen::Ref<Eigen::VectorXf> power)
{
    fft_.inv(scratch_.data(), cross.data(), size());
    power += scratch_.cwiseAbs2();
}

} // namespace amlss::alignment
