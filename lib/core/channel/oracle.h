// The beamformer that knows the channel.
#pragma once

#include "core/align/delay_line.h"
#include "core/channel/oracle_kernel.h"
#include "core/channels.h"

namespace amlss
{

/// The least-error weights on one sample of each antenna, for white sources of unit power.
class Oracle
{
public:
    struct Path {
        int source;
        double delay;
    };

    Oracle(int num_antennas, int num_sources);

    /// Path k is the one by which source k is wanted. The outputs are put out `latency` late.
    void lay_out(const std::vector<Path>& paths, int latency);

    /// Takes an antenna's noise and its gain of each path.
    void steer(int antenna, const GainCurve* gains, float noise_gain);

    /// Where to put the antenna's next samples, at most DelayLine::kLongestWrite.
    Sample* heard(int antenna) { return heard_[antenna]; }

    /// `first` is the time on the gains' curves.
    void process(size_t first, Outputs out, size_t count);

private:
    struct Share {
        int path, column;
        float weight;
    };

    std::vector<Share> shares_; // each path's signal, as a sum of uncorrelated ones
    size_t num_columns_ = 0;
    std::vector<GainCurve> columns_; // of those signals, antenna by antenna
    std::vector<double> noise_powers_;
    Channels heard_;
    std::vector<DelayLine> lines_;
    Delay latency_;
};

} // namespace amlss
