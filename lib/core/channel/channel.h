// The simulator: sources in, antennas out.
#pragma once

#include "core/channel/oracle.h"
#include "core/channel/resampler.h"
#include "core/channel/rotation.h"
#include "core/channel/scattering.h"
#include "core/channel/settings.h"

#include <deque>
#include <optional>

namespace amlss
{

/// Not thread-safe. Its outputs are finite, and do not depend on how the stream is cut into calls.
class Channel : public gr::amlss::channel_controls
{
public:
    Channel(int num_antennas, const std::vector<double>& angles_deg, double snr_db, double spacing,
            int64_t seed, const Positions& positions, bool oracle);

    int num_antennas() const { return positions_.size(); }
    int num_sources() const { return sources_.size(); }
    /// The antennas, and then the oracle's sources.
    int num_outputs() const { return num_antennas() + (oracle_ ? num_sources() : 0); }

    /// The samples of a source that the next `count` outputs take: `count`, but for its clock.
    size_t needed(int source, size_t count) const;
    /// The most outputs that so many samples of a source are enough for.
    size_t yield(int source, size_t inputs) const;

    void process(Inputs in, Outputs out, size_t count);

    /// Moves the carriers, the sources and the fading on, as `count` samples would.
    void skip(uint64_t count);

    void change(const std::function<void(ChannelSettings&)>& edit) override;
    ChannelSettings settings() const override;
    Rows mixing() const override;
    int latency() const override { return latency_; }

private:
    struct Source {
        Rotation bearing, carrier;
        Journey journey;
        std::vector<Sample> turns; // the carrier over one frame; empty if it has never turned
        std::optional<Resampler> clock;
        DelayLine line;
        std::deque<Scattering> taps, echoes; // kept, since drawing them takes time
    };
    struct Path {
        int source;
        bool is_echo;
        Rotation bearing;
        double lag; // samples after the first arrival
        Complex steady, scattered;
        const Scattering* scattering; // null if it does not fade
        Delay delay{};
        std::vector<Sample> samples{};
    };
    struct Antenna {
        Complex gain;
        float noise_gain;
        Delay delay;
        DelayLine line;
        std::vector<GainCurve> gains; // of each path
        std::vector<Complex> ends;    // where those curves end
        Converter converter;
    };

    void set_up_sources(const ChannelSettings& paces, bool new_angles);
    void lay_paths(const ChannelSettings& paces);
    const Scattering* scattering(const ChannelSettings& paces, int source, bool of_echo,
                                 size_t index);
    void set_up_delays(const ChannelSettings& paces);
    void set_up_antennas(const ChannelSettings& paces);
    void choose_leg(const ChannelSettings& paces);
    Complex gain(int antenna, const Path& path, Complex direction, uint64_t position) const;
    void steer(uint64_t position, bool goes_on);
    void draw_frame();
    void follow_paths(const Sample** in, size_t count);
    void follow_leg(Outputs out, size_t count);
    void receive(int antenna, Sample* out, size_t count);
    void add_impulses(Outputs out, size_t count);
    void schedule_impulse(uint64_t earliest);

    const Positions positions_;
    const bool all_round_;
    const uint64_t seed_;
    ChannelSettings settings_;
    std::vector<Source> sources_;
    std::vector<Path> paths_; // each source's first arrival first
    std::vector<Antenna> antennas_;
    std::optional<Oracle> oracle_;
    std::vector<const Sample*> path_samples_;
    int latency_ = 0;
    bool moving_ = false, skewed_ = false;
    size_t leg_ = 0; // samples that one curve of the gains lasts
    double impulse_chance_ = -1;
    uint64_t position_ = 0, steered_at_ = 0, next_impulse_ = 0;
    std::mt19937_64 random_;
    NoiseState noise_state_;
    std::vector<Sample> noise_, scratch_;
};

} // namespace amlss
