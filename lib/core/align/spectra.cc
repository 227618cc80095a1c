#include "core/align/spectra.h"

#include "core/align/delay_kernels.h"
#include "core/align/spectrum_kernels.h"

#include <algorithm>

namespace amlss::alignment
{

namespace
{
constexpr double kTaperedShare = 0.125; // at each end: hard edges look aligned on all antennas
constexpr double kUsualShare = 0.9;     // of the samples, which hold no impulse
constexpr double kFloorShare = 0.25;    // of the bins, which lie at the noise floor
constexpr float kImpulseSize = 8;       // times the largest usual sample, which no signal reaches
constexpr float kKnee = 100;            // bins this far above the noise floor all weigh the same
constexpr float kLowestFloor = 1e-6f;   // of the mean power; below it lies only the taper's leakage
constexpr int kLineBand = 64; // bins: far wider than a line, and narrower than a modulated signal
constexpr float kLineRatio = 30;      // times its band's median, which noise does not reach
constexpr float kLineShare = 0.002f;  // of the power; less is the edge of a signal's band
constexpr int kLineReach = 16;        // bins to each side, over which the taper spreads a line
constexpr float kSkirt = 1e-5f;       // of its power, that far out
constexpr size_t kMostTones = 6;      // more lines are a periodic source, which does show delay
constexpr int kSamplesForLevel = 128; // clipping needs only a rough centre and size
constexpr int kBinsForFloor = 512;    // find the floor to about half a decibel
constexpr float kCopyResidue = 1e-6f; // of a spectrum's energy: only rounding is left of it

/// Of `value(index)` for about kSome of the indices below `count`, leaving out zeros.
template <int kSome, typename Value>
float quantile(int count, double share, Value&& value)
{
    std::array<float, 2 * kSome> some;
    int found = 0;
    for (int index = 0; index < count; index += (count / kSome) | 1)
        found += (some[found] = value(index)) != 0;
    float* const wanted = some.data() + int(share * found);
    std::nth_element(some.data(), wanted, some.data() + found);
    return found ? *wanted : 0;
}

/// Zero on and beside each lone spectral line, and one elsewhere. A tone says nothing of delay, but
/// in a crowded scene a false one can turn it onto another source. A comb of lines is kept.
Eigen::ArrayXf without_tones(const Eigen::ArrayXf& power, float floor)
{
    const int size = power.size();
    const float least = kLineShare * power.sum();
    std::vector<int> lines;
    for (int first = 0; first < size; first += kLineBand) {
        const auto band = power.segment<kLineBand>(first);
        const float peak = band.maxCoeff();
        if (peak > least && (kLineRatio * band < peak).count() > kLineBand / 2)
            lines.push_back(std::find(&power[first], power.data() + size, peak) - power.data());
    }
    Eigen::ArrayXf kept = Eigen::ArrayXf::Ones(size);
    for (const int line : lines) {
        // The skirt falls with the sixth power of the distance.
        const int reach = std::min<int>(
            kLineReach * std::pow(std::max(power[line] * kSkirt / floor, 1.f), 1 / 6.f), size / 2);
        for (int offset = -reach; offset <= reach && lines.size() <= kMostTones; ++offset)
            kept[(line + offset + size) % size] = 0;
    }
    return kept;
}

float larger_part(Sample sample)
{
    return std::max(std::abs(sample.real()), std::abs(sample.imag()));
}
} // namespace

Spectra::Spectra(int num_antennas, int size)
    : fft_(size), bins_(Eigen::MatrixXcf::Zero(size, num_antennas)),
      workspace_(Eigen::MatrixXcf::Zero(size, num_antennas + 1)), taper_(size), live_(num_antennas)
{
}

void Spectra::shape_taper(int count)
{
    const double ramp = kTaperedShare * count;
    taper_.head(count).setOnes();
    taper_.tail(size() - count).setZero();
    for (int time = 0; time + 0.5 < ramp; ++time)
        taper_[time] = taper_[count - 1 - time] =
            0.5f - 0.5f * std::cos(float(M_PI * (time + 0.5) / ramp));
    for (int time = 1; time < count; time += 2)
        taper_[time] *= -1; // centres the spectrum
    independence_ = (1 - kTaperedShare) * count / size();
    tapered_ = count;
}

void Spectra::analyse(Inputs windows, int count)
{
    if (count != tapered_)
        shape_taper(count);
    Eigen::ArrayXf power = Eigen::ArrayXf::Zero(size());
    for (int antenna = 0; antenna < num_antennas(); ++antenna) {
        Sample* const spectrum = bins_.col(antenna).data();
        const float energy = transform(windows[antenna], count, spectrum);
        live_[antenna] = energy > 0;
        if (live_[antenna])
            add_power(spectrum, 1 / energy, power.data(), size());
    }
    const float floor =
        std::max(quantile<kBinsForFloor>(size(), kFloorShare, [&](int bin) { return power[bin]; }),
                 kLowestFloor * power.mean());
    if (floor == 0)
        return;
    unweighting_ = (power + kKnee * floor).sqrt();
    const Eigen::ArrayXf weights = without_tones(power, floor) / unweighting_;
    for (int antenna = 0; antenna < num_antennas(); ++antenna) {
        const float energy = weigh(bins_.col(antenna).data(), 0, weights.data(), size());
        live_[antenna] = live_[antenna] && energy > 0;
        bins_.col(antenna) *= live_[antenna] ? 1 / std::sqrt(energy) : 0;
    }
}

float Spectra::transform(const Sample* window, int count, Sample* spectrum)
{
    Sample* const samples = fft_.time();
    copy_finite(window, samples, count);
    std::fill(samples + count, samples + size(), Sample());
    const auto level = [&](double share, auto&& of_sample) {
        return quantile<kSamplesForLevel>(count, share, [&](int time) {
            return samples[time] == Sample() ? 0 : of_sample(samples[time]);
        });
    };
    // Medians first, so that DC does not hide impulses. A constant channel leaves exact zeros.
    const Sample centre(level(0.5, [](Sample x) { return x.real(); }),
                        level(0.5, [](Sample x) { return x.imag(); }));
    const float usual = level(kUsualShare, [&](Sample x) { return larger_part(x - centre); });
    const float limit = std::max(kImpulseSize * usual, std::numeric_limits<float>::min());
    const Sample mean = clip(samples, centre, limit, size()) / float(count);
    const float energy = weigh(samples, mean, taper_.data(), size());
    fft_.forward();
    std::copy_n(fft_.bins(), size(), spectrum);
    return energy;
}

void Spectra::advanced(int antenna, double lag, Sample* spectrum) const
{
    constexpr int kRun = 256; // bins that share one table of turns
    const Complex step = std::polar(1.0, (frequency(1) - frequency(0)) * lag);
    std::array<Sample, kRun> turns;
    Complex over_run = 1, start = std::polar(1.0, frequency(0) * lag);
    for (Sample& turn : turns) {
        turn = Sample(over_run);
        over_run *= step;
    }
    for (int first = 0; first < size(); first += kRun, start *= over_run)
        rotate(&bins_(first, antenna), Sample(start), turns.data(), spectrum + first, kRun);
}

const Sample* Spectra::add_to_basis(int rank, int antenna, double lag)
{
    auto column = workspace_.col(rank);
    advanced(antenna, lag, column.data());
    for (int earlier = 0; earlier < rank; ++earlier)
        column -= workspace_.col(earlier).dot(column) * workspace_.col(earlier);
    const float residue = column.squaredNorm();
    column *= residue > kCopyResidue ? 1 / std::sqrt(residue) : 0;
    return column.data();
}

float Spectra::add_correlation(int antenna, const Sample* spectrum, float* power)
{
    // The forward transform of the conjugate has the same power as the inverse transform.
    const float energy = multiply_conjugate(spectrum, &bins_(0, antenna), fft_.time(), size());
    fft_.forward();
    add_power(fft_.bins(), 1, power, size());
    return energy / independence_;
}

float Spectra::far_correlation(const Sample* spectrum)
{
    multiply_conjugate(spectrum, spectrum, fft_.time(), size());
    fft_.forward();
    const Eigen::Map<Eigen::ArrayXcf> lags(fft_.bins(), size());
    return lags.segment(size() / 4, size() / 4 + 1).abs2().maxCoeff() /
           (std::norm(lags[0]) + 1e-30f);
}

} // namespace amlss::alignment
