#include "core/band/spectra.h"

#include "core/band/band_kernels.h"
#include "core/matrix.h"

#include <cfloat>
#include <numeric>
#include <utility>

namespace amlss::wideband
{

namespace
{
/// The taper spreads DC over this many bins each way, down to -70 dB.
constexpr int kDcReach = 16;

/// DC is the mean of this many frames: far more than a transmitter's carrier stays in phase.
constexpr int64_t kDcFrames = 64;

/// Not even a quiet 8-bit radio repeats itself for this many samples.
constexpr int kShortestOutage = 128;

/// A sample with this many times the frame's mean power is in an impulse: a burst so short would
/// get no port. One impulse can hide smaller ones.
constexpr double kImpulse = 100;
constexpr int kBlankingRounds = 3;
} // namespace

Spectra::Spectra(int num_antennas, Framing framing, int depth)
    : num_antennas_(num_antennas), framing_(framing), taper_(framing.taper(1.0 / framing.size)),
      fft_(framing.size), time_(num_antennas, framing.size), filled_(framing.overlap()),
      bin_powers_(framing.size), dc_(num_antennas)
{
    for (int frame = 0; frame < depth; ++frame)
        frames_.push_back({Channels(num_antennas, framing.size),
                           std::vector<double>(num_antennas * framing.cells())});
    std::copy(taper_.begin(), taper_.end(), fft_.time());
    fft_.forward();
    for (int bin = -kDcReach; bin <= kDcReach; ++bin)
        dc_shape_.push_back(fft_.bins()[wrapped(bin, framing.size)] / fft_.bins()[0]);
}

void Spectra::append(Inputs in, size_t first, int count)
{
    for (int antenna = 0; antenna < num_antennas_; ++antenna) {
        Sample* const end = time_[antenna] + filled_;
        if (in)
            std::copy_n(in[antenna] + first, count, end);
        else if (is_muted_)
            std::fill_n(end, count, end[-1]);
        else
            std::fill_n(end, count,
                        std::accumulate(time_[antenna], end, Sample()) / float(filled_));
    }
    is_muted_ = !in;
    filled_ += count;
}

void Spectra::close_frame()
{
    Frame& frame = frames_[++newest_ % frames_.size()];
    find_outages(frame);
    const float share = 1.f / std::clamp<int64_t>(newest_ + 1 - first_, 1, kDcFrames);
    for (int antenna = 0; antenna < num_antennas_; ++antenna) {
        transform(antenna, frame);
        dc_[antenna] += share * (fft_.bins()[0] - dc_[antenna]);
        std::copy_n(time_[antenna] + framing_.hop(), framing_.overlap(), time_[antenna]);
    }
    filled_ = framing_.overlap();
}

void Spectra::find_outages(Frame& frame) const
{
    const auto is_stuck = [&](int t) {
        for (int antenna = 0; antenna < num_antennas_; ++antenna)
            if (std::abs(time_[antenna][t] - time_[antenna][t - 1]) > 0)
                return false;
        return true;
    };
    frame.outages.clear();
    for (int probe = 1; probe < framing_.size; probe += kShortestOutage) {
        if (!is_stuck(probe))
            continue;
        int first = probe - 1;
        while (first > 0 && is_stuck(first))
            --first;
        while (probe + 1 < framing_.size && is_stuck(probe + 1))
            ++probe;
        if (probe - first >= kShortestOutage)
            frame.outages.emplace_back(first, probe);
    }
}

/// An impulse would reach every channel, so it is blanked first.
void Spectra::transform(int antenna, Frame& frame)
{
    float peak = apply_taper(time_[antenna], taper_.data(), framing_.size, fft_.time());
    for (int round = 0;; ++round) {
        fft_.forward();
        const double loudest = double(peak) * framing_.size;
        if (!(loudest * loudest > kImpulse * measure(antenna, loudest, frame)) ||
            round == kBlankingRounds)
            break;
        const float most = std::exchange(peak, 0) / 8;
        for (Sample* x = fft_.time(); x < fft_.time() + framing_.size; ++x)
            if (const float part = std::max(std::abs(x->real()), std::abs(x->imag())); part > most)
                *x = 0;
            else
                peak = std::max(peak, part);
    }
    std::copy_n(fft_.bins(), framing_.size, frame.bins[antenna]);
}

/// Returns the frame's mean power. Squares of floats would overflow at some scales, so they are
/// taken relative to the peak.
double Spectra::measure(int antenna, float peak, Frame& frame)
{
    peak = std::max(peak, FLT_MIN);
    std::fill(bin_powers_.begin(), bin_powers_.end(), 0.f);
    add_powers(fft_.bins(), 1 / peak, framing_.size, bin_powers_.data());
    Eigen::Map<Eigen::ArrayXd> powers(&frame.powers[antenna * framing_.cells()], framing_.cells());
    const Eigen::Map<Eigen::Array<float, kCell, Eigen::Dynamic>> cells(bin_powers_.data(), kCell,
                                                                       powers.size());
    powers = double(peak) * peak * cells.colwise().sum().transpose().cast<double>();
    return powers.sum();
}

void Spectra::restart_at(int64_t frame)
{
    first_ = frame;
}

void Spectra::remove_dc(const Sample* weights, int first, int count, Sample* sum) const
{
    const Sample dc = std::inner_product(dc_.begin(), dc_.end(), weights, Sample());
    for (int bin = -kDcReach; bin <= kDcReach; ++bin)
        if (const int index = wrapped(bin - first, framing_.size); index < count)
            sum[index] -= dc * dc_shape_[bin + kDcReach];
}

} // namespace amlss::wideband
