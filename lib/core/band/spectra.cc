#include "core/band/spectra.h"

#include "core/band/band_kernels.h"

#include <cfloat>
#include <numeric>

namespace amlss::wideband
{

namespace
{
/// The taper spreads DC over this many bins each way, down to -70 dB.
constexpr int kDcReach = 16;

/// DC is the mean of this many frames: far more than a transmitter's carrier stays in phase.
constexpr int64_t kDcFrames = 64;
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
    for (int antenna = 0; antenna < num_antennas_; ++antenna)
        if (in)
            std::copy_n(in[antenna] + first, count, time_[antenna] + filled_);
        else
            std::fill_n(time_[antenna] + filled_, count, Sample());
    filled_ += count;
}

void Spectra::close_frame()
{
    Frame& frame = frames_[++newest_ % frames_.size()];
    const float share = 1.f / std::clamp<int64_t>(newest_ + 1 - first_, 1, kDcFrames);
    for (int antenna = 0; antenna < num_antennas_; ++antenna) {
        const float peak = apply_taper(time_[antenna], taper_.data(), framing_.size, fft_.time());
        fft_.forward();
        std::copy_n(fft_.bins(), framing_.size, frame.bins[antenna]);
        measure(antenna, peak * framing_.size, frame);
        dc_[antenna] += share * (fft_.bins()[0] - dc_[antenna]);
        std::copy_n(time_[antenna] + framing_.hop(), framing_.overlap(), time_[antenna]);
    }
    filled_ = framing_.overlap();
}

/// Squares of floats would overflow at some scales, so they are taken relative to the peak.
void Spectra::measure(int antenna, float peak, Frame& frame)
{
    peak = std::max(peak, FLT_MIN);
    std::fill(bin_powers_.begin(), bin_powers_.end(), 0.f);
    add_powers(fft_.bins(), 1 / peak, framing_.size, bin_powers_.data());
    double* const powers = &frame.powers[antenna * framing_.cells()];
    for (int cell = 0; cell < framing_.cells(); ++cell) {
        const float* const bins = &bin_powers_[cell * kCell];
        powers[cell] = double(peak) * peak * std::reduce(bins, bins + kCell);
    }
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
