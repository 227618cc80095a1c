#pragma once

#include <gnuradio/amlss/status.h>

namespace amlss::linear
{

using Band = gr::amlss::band;

/// The parts of the spectrum that are learned from. They are put side by side and decimated, which
/// keeps the mixing and each signal's envelope.
struct Crop {
    /// From `low` to `high` cycles per sample, in rising order within one turn.
    struct Run {
        double low, high;
    };

    int decimation = 1;
    std::vector<Run> runs; ///< As wide together as 1 / decimation; none without decimation.

    /// Where the frequency that lies `share` of the way up the cropped band came from.
    double frequency_at(double share) const
    {
        double left = share / decimation;
        for (const Run& run : runs) {
            if (left <= run.high - run.low || &run == &runs.back())
                return run.low + left;
            left -= run.high - run.low;
        }
        return share - 0.5;
    }
};

} // namespace amlss::linear
