#pragma once

#include "core/band/spectra.h"
#include "core/matrix.h"

#include <optional>

namespace amlss::wideband
{

/// A survey looks at this many frames.
constexpr int kSurveyFrames = 4;

/// Watches the power in each cell, and finds the transmitters' bands where that has risen.
class Survey
{
public:
    explicit Survey(const Spectra& spectra);

    /// Forgets the band, and asks for a survey of all of it.
    void restart();

    /// Looks at the newest frame.
    void watch();

    /// Asks for a survey of these cells.
    void request(const Cells& cells);

    /// Nothing listens to these cells any more, so whatever returns there is news.
    void forget(const Cells& cells);

    /// In a bin, on all antennas together, as last measured outside an outage.
    double noise() const { return noise_; }

    bool is_due() const { return spectra_.newest() >= due_; }
    bool is_requested(const Cells& cells) const;

    /// The bands in and around the cells asked for. If the stream has ended, it had `length`
    /// samples.
    std::vector<Cells> run(std::optional<int64_t> length);

private:
    double choose_frames(std::optional<int64_t> length);
    Matrix moments(const Cells& cells) const;
    double measure_floor(double count);
    Eigen::ArrayXd levels(int64_t first, int64_t last) const;
    void drop_fragments(std::vector<Cells>& found, double count) const;
    void spread_over_loud_cells(const Eigen::Array<bool, Eigen::Dynamic, 1>& loud, int start);

    const Spectra& spectra_;
    const int circle_;
    RealVector gains_;        // that bring each antenna's noise to 1 in a bin
    Eigen::ArrayXd expected_; // each cell's level, as surveys have seen it
    Eigen::Array<bool, Eigen::Dynamic, 1> requested_;
    double noise_ = 0;
    int64_t first_ = 0, last_ = 0; // the frames of this survey
    int64_t due_ = 0, routine_at_ = 0, routine_interval_ = 0;
};

} // namespace amlss::wideband
