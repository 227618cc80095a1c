// The spectra from which delays are estimated.
#pragma once

#include "core/fft.h"
#include "core/matrix.h"

namespace amlss::alignment
{

/// One window of each antenna, rid of DC and impulses, in the frequency domain. All antennas share
/// one weighting, which takes out tones and flattens strong signals, but leaves the noise floor
/// low.
class Spectra
{
public:
    /// `size` is a power of two.
    Spectra(int num_antennas, int size);

    /// `count` is at most the size.
    void analyse(Inputs windows, int count);

    /// The bins run from -1/2 to 1/2 cycle per sample.
    int size() const { return bins_.rows(); }
    int num_antennas() const { return bins_.cols(); }

    /// For each bin, the factor that takes the weighting out again.
    const Eigen::ArrayXf& unweighting() const { return unweighting_; }

    /// Whether an antenna's spectrum has unit norm. Otherwise it is zero.
    bool live(int antenna) const { return live_[antenna]; }

    /// In radians per sample.
    double frequency(double bin) const { return 2 * M_PI * (bin / size() - 0.5); }

    /// The worth of a bin in independent samples. The taper and zero padding bring it below 1.
    double independence() const { return independence_; }

    /// The spectrum of an antenna that is `lag` samples late, with that lag removed.
    void advanced(int antenna, double lag, Sample* spectrum) const;

    /// Room for a spectrum of each antenna, and one more as padding. Fresh memory for every search
    /// would cost a page fault for every 512 bins.
    Eigen::MatrixXcf& workspace() { return workspace_; }

    /// Sets the workspace's column `rank` to the part of an antenna's advanced spectrum that the
    /// earlier columns lack, with unit norm. Returns that column.
    const Sample* add_to_basis(int rank, int antenna, double lag);

    /// Adds an antenna's squared correlation with a spectrum to `power`, at each lag. Negative lags
    /// wrap. Returns what chance adds on average.
    float add_correlation(int antenna, const Sample* spectrum, float* power);

    /// The highest squared correlation of a spectrum's signal with itself, from a quarter to a half
    /// of the window apart.
    float far_correlation(const Sample* spectrum);

private:
    void shape_taper(int count);
    /// Returns the spectrum's energy, up to a factor that all antennas share.
    float transform(const Sample* window, int count, Sample* spectrum);

    Fft fft_;
    Eigen::MatrixXcf bins_, workspace_;

    Eigen::ArrayXf taper_, unweighting_;
    std::vector<bool> live_;
    int tapered_ = 0; // samples
    double independence_ = 0;
};

} // namespace amlss::alignment
