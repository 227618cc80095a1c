// The simulator: sources in, antennas out.
#pragma once

#include "core/align/delay_line.h"
#include "core/channel/channel_kernels.h"
#include "core/channel/rotation.h"
#include "core/channel/settings.h"

#include <random>

namespace amlss
{

/// Not thread-safe. Its outputs are finite, and do not depend on how the stream is cut into calls.
class Channel : public gr::amlss::channel_controls
{
public:
    Channel(int num_antennas, const std::vector<double>& angles_deg, double snr_db, double spacing,
            int64_t seed, const Positions& positions);

    int num_antennas() const { return positions_.size(); }
    int num_sources() const { return sources_.size(); }

    void process(Inputs in, Outputs out, size_t count);

    /// Moves the carriers and the sources on, as `count` samples would.
    void skip(uint64_t count);

    void change(const std::function<void(ChannelSettings&)>& edit) override;
    ChannelSettings settings() const override;
    Rows mixing() const override;
    int latency() const override { return latency_; }

private:
    struct Source {
        Rotation bearing, carrier;
        std::vector<Sample> turns; // the carrier over one frame; empty if it has never turned
        DelayLine line;
    };
    struct Path {
        int source;
        Complex gain;
        Rotation bearing;
        Delay delay;
        std::vector<Sample> samples;
    };
    struct Antenna {
        Complex gain;
        float noise_gain;
        Delay delay;
        DelayLine line;
        std::vector<Sample> gains, slopes; // of each path
    };

    void lay_out();
    void lay_paths(int echo_latency);
    void set_up_antennas(int skew_latency);
    void choose_leg();
    Complex gain(int antenna, const Path& path, Complex direction) const;
    void steer(uint64_t position);
    void draw_frame();
    void follow_paths(Inputs in, size_t count);
    void receive(Outputs out, size_t count);
    void add_impulses(Outputs out, size_t count);
    void schedule_impulse(uint64_t earliest);

    const Positions positions_;
    const bool all_round_;
    ChannelSettings settings_;
    std::vector<Source> sources_;
    std::vector<Path> paths_; // the direct ones first
    std::vector<Antenna> antennas_;
    std::vector<const Sample*> path_samples_;
    int latency_ = 0;
    bool moving_ = false, skewed_ = false;
    size_t leg_ = 0; // samples between two exact steering vectors
    uint64_t position_ = 0, steered_at_ = 0, next_impulse_ = 0;
    std::mt19937_64 random_;
    NoiseState noise_state_;
    std::vector<Sample> noise_, delayed_;
};

} // namespace amlss
