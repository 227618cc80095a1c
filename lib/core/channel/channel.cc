#include "core/channel/channel.h"

#include "core/channels.h"
#include "core/checks.h"
#include "core/denormals.h"

#include <algorithm>
#include <cmath>

namespace amlss
{

namespace
{
constexpr size_t kFrame = 256;       // noise is drawn this far ahead; it stays in the cache
constexpr double kLongestArc = 0.03; // radians; the chord between two gains errs by -79 dB
constexpr uint64_t kNever = UINT64_MAX;

double amplitude(double db)
{
    return std::pow(10, db / 20);
}

bool is_fractional(double delay)
{
    return delay != std::floor(delay);
}

/// In (0, 1). The standard distributions differ between libraries.
double uniform(std::mt19937_64& random)
{
    return std::ldexp((random() >> 12) + 0.5, -52);
}
} // namespace

Channel::Channel(int num_antennas, const std::vector<double>& angles_deg, double snr_db,
                 double spacing, int64_t seed, const Positions& positions)
    : positions_(checked_positions(num_antennas, spacing, positions)),
      all_round_(!positions.empty()),
      sources_(in_range("the number of angles_deg", angles_deg.size(), 1, kMaxAntennas)),
      antennas_(num_antennas), random_(seed), noise_(num_antennas * kFrame + kPadding),
      delayed_(kFrame + kPadding)
{
    for (auto& words : noise_state_.words)
        for (uint32_t& word : words)
            word = random_() >> 32;
    draw_frame();
    Channel::change([&](ChannelSettings& settings) {
        settings.angles_deg = angles_deg;
        settings.snr_db = snr_db;
    });
}

ChannelSettings Channel::settings() const
{
    ChannelSettings now = settings_;
    for (size_t source = 0; source < now.angles_deg.size(); ++source)
        if (now.angle_rates[source] != 0)
            now.angles_deg[source] = 360 * sources_[source].bearing.turns(position_);
    return now;
}

void Channel::change(const std::function<void(ChannelSettings&)>& edit)
{
    const ChannelSettings before = Channel::settings();
    ChannelSettings after = before;
    edit(after);
    after = completed(std::move(after), antennas_.size(), sources_.size());
    const bool new_angles = after.angles_deg != before.angles_deg;
    if (new_angles)
        require_angles(after.angles_deg, all_round_);
    settings_ = std::move(after);

    for (size_t index = 0; index < sources_.size(); ++index) {
        Source& source = sources_[index];
        if (new_angles)
            source.bearing.set_turns(settings_.angles_deg[index] / 360, position_);
        source.bearing.set_rate(settings_.angle_rates[index] / 360, position_);
        const double offset = settings_.carrier_offsets[index];
        source.carrier.set_rate(offset, position_);
        if (offset != 0)
            source.turns.resize(kFrame + kPadding);
        for (size_t time = 0; time < source.turns.size(); ++time)
            source.turns[time] = Sample(std::polar(1.0, 2 * M_PI * offset * time));
    }
    lay_out();
    if (before.angles_deg.empty() || settings_.impulse_rate != before.impulse_rate)
        schedule_impulse(position_);
}

void Channel::lay_out()
{
    const auto& skews = settings_.antenna_delays;
    const auto& echoes = settings_.echoes;
    const bool fine_skews = std::any_of(skews.begin(), skews.end(), is_fractional);
    const bool fine_echoes = std::any_of(echoes.begin(), echoes.end(), [](const auto& echo) {
        return is_fractional(std::get<2>(echo));
    });
    const int echo_latency = fine_echoes * Delay::kReach, skew_latency = fine_skews * Delay::kReach;
    latency_ = echo_latency + skew_latency;
    lay_paths(echo_latency);
    set_up_antennas(skew_latency);
    choose_leg();
    steer(position_ - position_ % leg_);
}

void Channel::lay_paths(int echo_latency)
{
    paths_.clear();
    const auto add_path = [&](int source, const Rotation& bearing, double delay, Complex gain) {
        paths_.push_back({source, gain * amplitude(settings_.source_gains_db[source]), bearing,
                          Delay(delay + echo_latency), std::vector<Sample>(kFrame + kPadding)});
        sources_[source].line.reserve(paths_.back().delay.span());
    };
    for (int source = 0; source < num_sources(); ++source)
        add_path(source, sources_[source].bearing, 0, 1);
    for (const auto& [source, angle, delay, gain] : settings_.echoes) {
        Rotation bearing;
        bearing.set_turns(angle / 360, 0);
        add_path(source, bearing, delay, gain);
    }
    path_samples_.resize(paths_.size());
}

void Channel::set_up_antennas(int skew_latency)
{
    const auto& skews = settings_.antenna_delays;
    skewed_ = *std::max_element(skews.begin(), skews.end()) > 0;
    for (size_t index = 0; index < antennas_.size(); ++index) {
        Antenna& antenna = antennas_[index];
        const double size = amplitude(settings_.antenna_gains_db[index]);
        antenna.gain = std::polar(size, settings_.antenna_phases_deg[index] * M_PI / 180);
        antenna.noise_gain = size * amplitude(-settings_.snr_db);
        antenna.delay = Delay(skews[index] + skew_latency);
        if (!skewed_) // it is not written now, so what it holds would grow stale
            antenna.line = DelayLine();
        antenna.line.reserve(antenna.delay.span());
        antenna.gains.resize(paths_.size());
        antenna.slopes.resize(paths_.size());
    }
}

void Channel::choose_leg()
{
    double radius = 0, fastest = 0;
    for (const auto& [x, y] : positions_)
        radius = std::max(radius, std::hypot(x, y));
    for (const double rate : settings_.angle_rates)
        fastest = std::max(fastest, std::abs(rate) * M_PI / 180);
    moving_ = fastest > 0;
    for (leg_ = kFrame; leg_ > 1 && leg_ * fastest * (1 + 2 * M_PI * radius) > kLongestArc;)
        leg_ /= 2;
}

Complex Channel::gain(int antenna, const Path& path, Complex direction) const
{
    const auto [x, y] = positions_[antenna];
    const double wavelengths_nearer = y * direction.real() - x * direction.imag();
    return antennas_[antenna].gain * path.gain * std::polar(1.0, 2 * M_PI * wavelengths_nearer);
}

void Channel::steer(uint64_t position)
{
    steered_at_ = position;
    for (size_t index = 0; index < paths_.size(); ++index) {
        const Path& path = paths_[index];
        const Complex from = path.bearing.phasor(position),
                      to = path.bearing.phasor(position + leg_);
        for (int antenna = 0; antenna < num_antennas(); ++antenna) {
            const Complex now = gain(antenna, path, from);
            antennas_[antenna].gains[index] = Sample(now);
            antennas_[antenna].slopes[index] =
                from == to ? 0 : Sample((gain(antenna, path, to) - now) / double(leg_));
        }
    }
}

Rows Channel::mixing() const
{
    Rows rows(num_antennas(), std::vector<Sample>(num_sources()));
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        for (int source = 0; source < num_sources(); ++source)
            rows[antenna][source] =
                Sample(gain(antenna, paths_[source], paths_[source].bearing.phasor(position_)));
    return rows;
}

void Channel::draw_frame()
{
    draw_noise(noise_state_, noise_.data(), num_antennas() * kFrame);
}

void Channel::skip(uint64_t count)
{
    position_ += count;
    draw_frame();
    schedule_impulse(position_);
}

void Channel::process(Inputs in, Outputs out, size_t count)
{
    const FlushDenormals flush;
    for (size_t done = 0; done < count;) {
        const size_t into_leg = position_ % leg_, length = std::min(count - done, leg_ - into_leg);
        if (moving_ && steered_at_ != position_ - into_leg)
            steer(position_ - into_leg);
        const auto target = advanced(out, num_antennas(), done);
        follow_paths(advanced(in, num_sources(), done).data(), length);
        receive(target.data(), length);
        add_impulses(target.data(), length);
        done += length;
        position_ += length;
        if (position_ % kFrame == 0)
            draw_frame();
    }
}

void Channel::follow_paths(Inputs in, size_t count)
{
    const size_t into_frame = position_ % kFrame;
    for (int index = 0; index < num_sources(); ++index) {
        Source& source = sources_[index];
        source.line.write(in[index], count);
        Sample* const samples = source.line.last(count);
        if (!source.turns.empty())
            rotate(samples, Sample(source.carrier.phasor(position_ - into_frame)),
                   source.turns.data() + into_frame, samples, count);
    }
    for (size_t index = 0; index < paths_.size(); ++index) {
        Path& path = paths_[index];
        DelayLine& line = sources_[path.source].line;
        if (path.delay.span())
            line.read(path.delay, path.samples.data(), count);
        path_samples_[index] = path.delay.span() ? path.samples.data() : line.last(count);
    }
}

void Channel::receive(Outputs out, size_t count)
{
    for (int index = 0; index < num_antennas(); ++index) {
        Antenna& antenna = antennas_[index];
        Mixture mixture{
            path_samples_.data(),     paths_.size(),
            antenna.gains.data(),     moving_ ? antenna.slopes.data() : nullptr,
            size_t(position_ % leg_), noise_.data() + index * kFrame + position_ % kFrame};
        const Sample unity = 1, *const delayed = delayed_.data();
        if (skewed_) { // before the noise, which a fractional delay would colour
            mix(mixture, delayed_.data(), count);
            antenna.line.write(delayed, count);
            antenna.line.read(antenna.delay, delayed_.data(), count);
            mixture = {&delayed, 1, &unity, nullptr, 0, mixture.noise};
        }
        mixture.noise_gain = antenna.noise_gain;
        mixture.offset = Sample(settings_.dc_offsets[index]);
        mix(mixture, out[index], count);
    }
}

void Channel::add_impulses(Outputs out, size_t count)
{
    for (; next_impulse_ < position_ + count; schedule_impulse(next_impulse_ + 1))
        for (int antenna = 0; antenna < num_antennas(); ++antenna) {
            const double size =
                amplitude(settings_.impulse_power_db) * std::sqrt(-std::log(uniform(random_)));
            out[antenna][next_impulse_ - position_] +=
                Sample(antennas_[antenna].gain * std::polar(size, 2 * M_PI * uniform(random_)));
        }
}

void Channel::schedule_impulse(uint64_t earliest)
{
    const double rate = settings_.impulse_rate;
    const double gap = rate > 0 ? std::log(uniform(random_)) / std::log1p(-rate) : INFINITY;
    next_impulse_ = gap < 0x1p62 ? earliest + uint64_t(gap) : kNever;
}

} // namespace amlss
