#pragma once

#include "core/band/grid.h"
#include "core/channels.h"
#include "core/fft.h"

namespace amlss::wideband
{

/// The analysis half of the filter bank: the spectra of each antenna's last frames.
///
/// Frame j holds the samples from j hop - overlap on. A tone's bin has about its amplitude.
class Spectra
{
public:
    Spectra(int num_antennas, Framing framing, int depth);

    int num_antennas() const { return num_antennas_; }
    const Framing& framing() const { return framing_; }

    /// The samples that the next frame still lacks.
    int missing() const { return framing_.size - filled_; }

    /// Takes up to missing() samples from `first` on. Null stands for silence, in which DC goes on.
    void append(Inputs in, size_t first, int count);

    /// Transforms the frame, once nothing is missing.
    void close_frame();

    int64_t newest() const { return newest_; }

    /// The frame in which the stream began, or began again.
    int64_t first() const { return first_; }

    /// The oldest frame that may be read.
    int64_t oldest() const { return std::max<int64_t>(first_, newest_ + 1 - frames_.size()); }

    /// Puts the frames before this one out of use.
    void restart_at(int64_t frame);

    const Sample* bins(int64_t frame, int antenna) const { return of(frame).bins[antenna]; }

    /// The power in each cell of one antenna.
    const double* powers(int64_t frame, int antenna) const
    {
        return &of(frame).powers[antenna * framing_.cells()];
    }

    /// The first and last samples of each run in which no antenna changes: an outage.
    const std::vector<std::pair<int, int>>& outages(int64_t frame) const
    {
        return of(frame).outages;
    }

    /// The mean of the stream, in the middle bin of each antenna.
    const std::vector<Sample>& dc() const { return dc_; }

    /// Takes the mean of the stream out of a weighted sum of the antennas' bins from `first` on.
    void remove_dc(const Sample* weights, int first, int count, Sample* sum) const;

private:
    struct Frame {
        Channels bins;
        std::vector<double> powers;
        std::vector<std::pair<int, int>> outages{};
    };

    const Frame& of(int64_t frame) const { return frames_[frame % frames_.size()]; }
    void find_outages(Frame& frame) const;
    void transform(int antenna, Frame& frame);
    double measure(int antenna, float peak, Frame& frame);

    const int num_antennas_;
    const Framing framing_;
    const std::vector<float> taper_;
    Fft fft_;
    Channels time_;
    int filled_;
    bool is_muted_ = false;
    std::vector<Frame> frames_;
    int64_t newest_ = -1, first_ = 0;
    std::vector<float> bin_powers_;
    std::vector<Sample> dc_, dc_shape_;
};

} // namespace amlss::wideband
