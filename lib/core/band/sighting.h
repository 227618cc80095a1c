#pragma once

#include "core/band/grid.h"
#include "core/matrix.h"

#include <string>

namespace amlss::wideband
{

/// Columns this alike, in bands that meet, are one transmitter's.
constexpr double kSameColumn = 0.9;

/// From `low` to `high`, in bins or in hertz.
struct Interval {
    double low = 0, high = 0;

    double centre() const { return (low + high) / 2; }
    double width() const { return high - low; }
    bool meets(const Interval& other) const { return low <= other.high && other.low <= high; }
};

/// What a subband's separator says of one source.
struct Verdict {
    std::string state = "acquiring";
    float sinr_db = 0, band_sinr_db = 0;
};

/// One source as one subband sees it. Bins count from the subband's first.
struct Sighting {
    uint64_t key = 0; ///< Unique among all subbands.
    int64_t last_frame = 0;
    bool is_on_the_air = false; ///< In the newest frame.

    Vector column;
    std::vector<Sample> weights;
    Verdict verdict, settled; ///< The latest, and the latest that was neither quiet nor acquiring.

    std::vector<float> spectrum; ///< Of its output, by bin.
    double frames = 0;           ///< That the spectrum sums.
    Interval band;               ///< Holds 99% of its power.
    Interval passband;           ///< Holds all that stands above the noise.

    bool is_cut = true;   ///< It runs over the subband's edge.
    bool is_piece = true; ///< For that reason or another, it is no whole transmitter.

    double spilled = 0; ///< Its power when it was last seen to be a far stronger one's spill.

    /// Sets the bands and is_cut from the spectrum. The whole band has no edge.
    void measure(bool has_edges);
};

} // namespace amlss::wideband
