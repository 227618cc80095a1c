#include "core/channel/channel.h"

#include "core/channel/delay_profiles.h"
#include "core/checks.h"
#include "core/denormals.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace amlss
{

namespace
{
constexpr size_t kFrame = 256;       // noise is drawn this far ahead; it stays in the cache
constexpr double kLongestArc = 0.26; // radians; a parabola through three gains errs by -77 dB
constexpr uint64_t kNever = UINT64_MAX;

double amplitude(double db)
{
    return std::pow(10, db / 20);
}

bool is_fractional(double delay)
{
    return delay != std::floor(delay);
}

GainCurve curve_through(Complex start, Complex middle, Complex end, double length)
{
    const Complex bend = 2.0 * ((start - middle) + (end - middle));
    return {Sample(start), Sample((end - start - bend) / length), Sample(bend / (length * length))};
}

/// The share of a source's power that fades.
double scattered_share(const ChannelSettings& settings, int source, const std::vector<Tap>& taps)
{
    return settings.dopplers.empty() && taps.size() == 1 ? 0 : 1 / (1 + settings.k_factors[source]);
}
} // namespace

Channel::Channel(int num_antennas, const std::vector<double>& angles_deg, double snr_db,
                 double spacing, int64_t seed, const Positions& positions, bool oracle)
    : positions_(checked_positions(num_antennas, spacing, positions)),
      all_round_(!positions.empty()), seed_(seed),
      sources_(in_range("the number of angles_deg", angles_deg.size(), 1, kMaxAntennas)),
      antennas_(num_antennas), random_(seed), noise_(num_antennas * kFrame + kPadding),
      scratch_(kFrame + kPadding)
{
    if (oracle)
        oracle_.emplace(num_antennas, num_sources());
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

    const ChannelSettings paces = per_sample(settings_);
    set_up_sources(paces, new_angles);
    lay_paths(paces);
    set_up_delays(paces);
    set_up_antennas(paces);
    choose_leg(paces);
    steer(position_ - position_ % leg_, false);
    if (paces.impulse_rate != impulse_chance_) {
        impulse_chance_ = paces.impulse_rate;
        schedule_impulse(position_);
    }
}

void Channel::set_up_sources(const ChannelSettings& paces, bool new_angles)
{
    for (size_t index = 0; index < sources_.size(); ++index) {
        Source& source = sources_[index];
        if (new_angles)
            source.bearing.set_turns(paces.angles_deg[index] / 360, position_);
        source.bearing.set_rate(paces.angle_rates[index] / 360, position_);
        source.journey.set_speed(paces.dopplers.empty() ? 0 : paces.dopplers[index], position_);

        const double offset = paces.carrier_offsets[index];
        source.carrier.set_rate(offset, position_);
        if (offset != 0)
            source.turns.resize(kFrame + kPadding);
        for (size_t time = 0; time < source.turns.size(); ++time)
            source.turns[time] = Sample(std::polar(1.0, 2 * M_PI * offset * time));

        if (paces.clock_offsets_ppm.empty())
            source.clock.reset();
        else
            (source.clock ? *source.clock : source.clock.emplace())
                .set_offset(paces.clock_offsets_ppm[index] * 1e-6);
    }
}

void Channel::lay_paths(const ChannelSettings& paces)
{
    paths_.resize(sources_.size());
    std::vector<double> shares;
    for (int source = 0; source < num_sources(); ++source) {
        const std::vector<Tap> taps = delay_profile(paces.delay_profiles[source]);
        const double size = amplitude(paces.source_gains_db[source]);
        const double share = shares.emplace_back(scattered_share(paces, source, taps));
        for (size_t tap = 0; tap < (share ? taps.size() : 1); ++tap)
            (tap ? paths_.emplace_back()
                 : paths_[source]) = {source,
                                      false,
                                      sources_[source].bearing,
                                      in_samples(taps[tap].seconds, settings_.sample_rate),
                                      tap ? 0 : size * std::sqrt(1 - share),
                                      size * std::sqrt(share * taps[tap].power),
                                      share ? scattering(paces, source, false, tap) : nullptr};
    }
    std::vector<size_t> counts(sources_.size());
    for (const auto& [source, angle, delay, gain] : paces.echoes) {
        Rotation bearing;
        bearing.set_turns(angle / 360, 0);
        const Complex size = gain * amplitude(paces.source_gains_db[source]);
        const double share = shares[source];
        paths_.push_back({source, true, bearing, delay, size * std::sqrt(1 - share),
                          size * std::sqrt(share),
                          share ? scattering(paces, source, true, counts[source]++) : nullptr});
    }
    path_samples_.resize(paths_.size());
}

/// Each path has a seed of its own, so that its fading does not depend on the other settings.
const Scattering* Channel::scattering(const ChannelSettings& paces, int source, bool of_echo,
                                      size_t index)
{
    auto& drawn = of_echo ? sources_[source].echoes : sources_[source].taps;
    if (index == drawn.size())
        drawn.emplace_back(num_antennas(), std::seed_seq{seed_, seed_ >> 32, uint64_t(source),
                                                         uint64_t(of_echo), uint64_t(index)});
    drawn[index].set_spread(paces.spreads_deg[source]);
    return &drawn[index];
}

void Channel::set_up_delays(const ChannelSettings& paces)
{
    const auto& skews = paces.antenna_delays;
    const int skew_latency = Delay::kReach * std::any_of(skews.begin(), skews.end(), is_fractional);
    const int path_latency =
        Delay::kReach * std::any_of(paths_.begin(), paths_.end(),
                                    [](const Path& path) { return is_fractional(path.lag); });
    latency_ = path_latency + skew_latency + (sources_[0].clock ? Resampler::kLatency : 0);

    std::vector<Oracle::Path> known;
    for (Path& path : paths_) {
        path.delay = Delay(path.lag + path_latency);
        path.samples.resize(kFrame + kPadding);
        sources_[path.source].line.reserve(path.delay.span());
        known.push_back({path.source, path.lag});
    }
    if (oracle_)
        oracle_->lay_out(known, skew_latency);

    skewed_ = *std::max_element(skews.begin(), skews.end()) > 0;
    for (size_t index = 0; index < antennas_.size(); ++index) {
        Antenna& antenna = antennas_[index];
        antenna.delay = Delay(skews[index] + skew_latency);
        if (!skewed_) // it is not written now, so what it holds would grow stale
            antenna.line = DelayLine();
        antenna.line.reserve(antenna.delay.span());
    }
}

void Channel::set_up_antennas(const ChannelSettings& paces)
{
    for (size_t index = 0; index < antennas_.size(); ++index) {
        Antenna& antenna = antennas_[index];
        const double size = amplitude(paces.antenna_gains_db[index]);
        antenna.gain = std::polar(size, paces.antenna_phases_deg[index] * M_PI / 180);
        antenna.noise_gain = size * amplitude(-paces.snr_db);
        antenna.gains.resize(paths_.size());
        antenna.ends.resize(paths_.size());
        antenna.converter = {Sample(std::polar(amplitude(paces.iq_gains_db[index]),
                                               paces.iq_phases_deg[index] * M_PI / 180)),
                             float(paces.full_scales[index]), int(paces.adc_bits[index])};
    }
}

void Channel::choose_leg(const ChannelSettings& paces)
{
    double radius = 0, fastest = 0; // radians a sample
    for (const auto& [x, y] : positions_)
        radius = std::max(radius, std::hypot(x, y));
    for (int source = 0; source < num_sources(); ++source) {
        const double turning = std::abs(paces.angle_rates[source]) * M_PI / 180;
        const double doppler = paths_[source].scattering ? sources_[source].journey.speed() : 0;
        fastest = std::max(fastest, turning * (1 + 2 * M_PI * radius) + 2 * M_PI * doppler);
    }
    moving_ = fastest > 0;
    for (leg_ = kFrame; leg_ > 1 && leg_ * fastest > kLongestArc;)
        leg_ /= 2;
}

Complex Channel::gain(int antenna, const Path& path, Complex direction, uint64_t position) const
{
    const auto [x, y] = positions_[antenna];
    const Complex place = Complex(y, -x) * std::conj(direction);
    Complex sum = path.steady == 0. ? 0 : path.steady * std::polar(1.0, 2 * M_PI * place.real());
    if (path.scattering) {
        const double travelled = sources_[path.source].journey.distance(position);
        sum += path.scattered * path.scattering->gain(antenna, place, travelled);
    }
    return antennas_[antenna].gain * sum;
}

/// Lays the gains' curves for the leg from `position`. If it `goes_on`, the last leg ended there.
void Channel::steer(uint64_t position, bool goes_on)
{
    steered_at_ = position;
    const uint64_t middle = position + leg_ / 2, end = position + leg_;
    for (size_t index = 0; index < paths_.size(); ++index) {
        const Path& path = paths_[index];
        const Complex from = goes_on ? 0 : path.bearing.phasor(position),
                      via = path.bearing.phasor(middle), to = path.bearing.phasor(end);
        for (int antenna = 0; antenna < num_antennas(); ++antenna) {
            Complex& last = antennas_[antenna].ends[index];
            const Complex first = goes_on ? last : gain(antenna, path, from, position);
            last = gain(antenna, path, to, end);
            antennas_[antenna].gains[index] = curve_through(
                first, leg_ > 1 ? gain(antenna, path, via, middle) : first, last, leg_);
        }
    }
    for (int index = 0; oracle_ && index < num_antennas(); ++index)
        oracle_->steer(index, antennas_[index].gains.data(), antennas_[index].noise_gain);
}

Rows Channel::mixing() const
{
    Rows rows(num_antennas(), std::vector<Sample>(num_sources()));
    for (const Path& path : paths_)
        for (int antenna = 0; !path.is_echo && antenna < num_antennas(); ++antenna)
            rows[antenna][path.source] +=
                Sample(gain(antenna, path, path.bearing.phasor(position_), position_));
    return rows;
}

size_t Channel::needed(int source, size_t count) const
{
    return sources_[source].clock ? sources_[source].clock->needed(count) : count;
}

size_t Channel::yield(int source, size_t inputs) const
{
    return sources_[source].clock ? sources_[source].clock->yield(inputs) : inputs;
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
    auto unread = advanced(in, num_sources(), 0);
    std::array<Sample*, 2 * kMaxAntennas> target;
    for (size_t done = 0; done < count;) {
        const size_t frame_end = std::min(count, done + kFrame - position_ % kFrame);
        follow_paths(unread.data(), frame_end - done);
        while (done < frame_end) {
            const size_t length = std::min<size_t>(frame_end - done, leg_ - position_ % leg_);
            for (int port = 0; port < num_outputs(); ++port)
                target[port] = out[port] + done;
            follow_leg(target.data(), length);
            done += length;
        }
        if (position_ % kFrame == 0)
            draw_frame();
    }
}

/// Moves `in` past what it reads.
void Channel::follow_paths(const Sample** in, size_t count)
{
    const size_t into_frame = position_ % kFrame;
    for (int index = 0; index < num_sources(); ++index) {
        Source& source = sources_[index];
        const Sample* const sent = std::exchange(in[index], in[index] + needed(index, count));
        if (source.clock)
            source.clock->process(sent, scratch_.data(), count);
        source.line.write(source.clock ? scratch_.data() : sent, count);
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

void Channel::follow_leg(Outputs out, size_t count)
{
    const uint64_t start = position_ - position_ % leg_;
    if (moving_ && steered_at_ != start)
        steer(start, steered_at_ + leg_ == start);
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        receive(antenna, out[antenna], count);
    if (oracle_)
        oracle_->process(position_ - start, out + num_antennas(), count);
    add_impulses(out, count);
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        if (!antennas_[antenna].converter.is_ideal())
            convert(antennas_[antenna].converter, out[antenna], count);
    for (const Sample*& samples : path_samples_)
        samples += count;
    position_ += count;
}

void Channel::receive(int index, Sample* out, size_t count)
{
    Antenna& antenna = antennas_[index];
    Mixture mixture{path_samples_.data(),     paths_.size(),
                    antenna.gains.data(),     moving_,
                    size_t(position_ % leg_), noise_.data() + index * kFrame + position_ % kFrame,
                    antenna.noise_gain};
    if (oracle_)
        mix(mixture, oracle_->heard(index), count);
    const GainCurve unity{1, 0, 0};
    const Sample* const delayed = scratch_.data();
    if (skewed_) { // before the noise, which a fractional delay would colour
        mixture.noise_gain = 0;
        mix(mixture, scratch_.data(), count);
        antenna.line.write(delayed, count);
        antenna.line.read(antenna.delay, scratch_.data(), count);
        mixture = {&delayed, 1, &unity, false, 0, mixture.noise, antenna.noise_gain};
    }
    mixture.offset = Sample(settings_.dc_offsets[index]);
    mix(mixture, out, count);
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
    const double gap =
        impulse_chance_ > 0 ? std::log(uniform(random_)) / std::log1p(-impulse_chance_) : INFINITY;
    next_impulse_ = gap < 0x1p62 ? earliest + uint64_t(gap) : kNever;
}

} // namespace amlss
