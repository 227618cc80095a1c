#include "core/engines/wideband.h"

#include <utility>

namespace amlss::wideband
{

namespace
{
constexpr int kMostDecimation = 1024;

/// The spectra that wait then take 8 MiB for each antenna.
constexpr int kLongestLookahead = 3 << 18;

/// A retune is a change of at least this many hertz: tuners round their frequencies.
constexpr double kSmallestRetune = 1;

/// Its overlap is a whole number of output samples, and of cells.
Framing framing_for(int decimation)
{
    return {8 * decimation * fast_size((kLeastOverlap / 2 + decimation - 1) / decimation)};
}

/// Moves the items whose samples have been put out.
template <typename Item>
void release(std::vector<Item>& coming, uint64_t position, std::vector<Item>& out)
{
    const auto end = std::partition_point(
        coming.begin(), coming.end(), [&](const Item& item) { return item.position < position; });
    out.insert(out.end(), coming.begin(), end);
    coming.erase(coming.begin(), end);
}

template <typename Item>
void sort_by_position(std::vector<Item>& items)
{
    std::stable_sort(items.begin(), items.end(),
                     [](const Item& a, const Item& b) { return a.position < b.position; });
}
} // namespace

Wideband::Wideband(int num_antennas, int num_sources, int decimation, int lookahead)
    : Engine(num_antennas, num_sources),
      decimation_(in_range("decimation", decimation, 1, kMostDecimation)),
      framing_(framing_for(decimation)),
      lookahead_(std::lround(in_range("lookahead", lookahead, 0, kLongestLookahead) /
                             double(framing_.hop()))),
      spectra_(num_antennas, framing_, std::max(lookahead_ + kLeadIn + 1, kSurveyFrames)),
      plan_(spectra_, lookahead_), directory_(num_sources), fft_(framing_.size / decimation)
{
    for (int port = 0; port < num_sources; ++port)
        ports_.emplace_back(port, Framing{framing_.size / decimation}, decimation > 1);
}

size_t Wideband::latency() const
{
    return (lookahead_ + 1) * framing_.hop() + 2 * framing_.overlap();
}

void Wideband::separate(Inputs in, Outputs out, size_t count)
{
    for (size_t done = 0, written = 0, span; done < count; done += span) {
        const uint64_t now = position() + done;
        const bool is_muted = now < muted_until_ || end_;
        span = std::min<size_t>(count - done, spectra_.missing());
        if (now < muted_until_)
            span = std::min<size_t>(span, muted_until_ - now);
        const int first = now % framing_.hop() / decimation_,
                  made = (now + span) / decimation_ - now / decimation_;
        spectra_.append(is_muted ? nullptr : in, done, span);
        for (int port = 0; port < num_sources() && !analysed_; ++port)
            ports_[port].read(first, made, out[port] + written);
        written += made;
        release(coming_events_, (now + span) / decimation_, events());
        release(coming_tunings_, (now + span) / decimation_, tunings_);
        if (spectra_.missing() == 0)
            close_frame();
    }
}

std::vector<Spectrum> Wideband::analyse(Inputs in, size_t count)
{
    analysed_.emplace();
    process(in, nullptr, count);
    return std::move(*analysed_);
}

void Wideband::separate_record(Inputs, Outputs, size_t)
{
    require(false, "a whole band is streamed: call process, finish, and process latency() zeros");
}

void Wideband::close_frame()
{
    spectra_.close_frame();
    const int64_t now = spectra_.newest(), hop = framing_.hop(), overlap = framing_.overlap();
    double learned = !frozen();
    if (end_) {
        learned *= std::clamp(double(int64_t(*end_) - (now * hop - overlap)) / hop, 0.0, 1.0);
        if (int64_t(*end_) <= (now + 1) * hop)
            plan_.end_after(*end_ - std::min(*end_, muted_until_));
    }
    plan_.advance(dial_, learned);

    directory_.update(plan_.voices(), now);
    for (const Transmitter& known : directory_.transmitters())
        if (known.is_heard())
            plan_.mark_needed(known.parts.back().voice.subband);
    const Port::Frame frame{3 * (now - lookahead_) - 2,
                            uint64_t((now + 1) * hop / decimation_),
                            framing_.size,
                            fft_,
                            scratch_,
                            coming_events_,
                            coming_tunings_,
                            analysed_ ? &*analysed_ : nullptr};
    for (int port = 0; port < num_sources(); ++port)
        ports_[port].render(directory_.holder(port), frame);
    sort_by_position(coming_events_);
    sort_by_position(coming_tunings_);
}

/// No frame may hold both sides of the change, so samples are muted until the next frame that
/// does not overlap this one.
void Wideband::start_afresh(bool forgets)
{
    end_.reset();
    if (position() == 0)
        return;
    const int64_t first = (position() + framing_.overlap() - 1) / framing_.hop() + 1;
    muted_until_ = first * framing_.hop();
    spectra_.restart_at(first);
    const uint64_t epoch = plan_.restart();
    if (forgets)
        directory_.forget_before(epoch);
}

void Wideband::reset()
{
    start_afresh(true);
}

void Wideband::reacquire()
{
    start_afresh(false);
}

void Wideband::set_demixing(const Rows&)
{
    require(false,
            "a whole band has weights for each channel, and loads none: pin its ports instead");
}

void Wideband::finish()
{
    end_ = end_.value_or(position());
}

void Wideband::set_frequency(double hertz)
{
    require(std::isfinite(hertz), "frequency must be finite, not ", hertz);
    if (std::abs(hertz - dial_.frequency) >= kSmallestRetune && !frozen())
        reacquire();
    if (std::abs(hertz - dial_.frequency) >= kSmallestRetune || position() == 0)
        dial_.frequency = hertz;
}

void Wideband::set_sample_rate(double hertz)
{
    require(hertz > 0 && std::isfinite(hertz), "sample_rate must be above 0, not ", hertz);
    if (std::abs(hertz / dial_.sample_rate - 1) * framing_.size > 1 && !frozen())
        reacquire();
    dial_.sample_rate = hertz;
}

void Wideband::pin_frequency(int port, std::optional<double> hertz)
{
    require(std::isfinite(hertz.value_or(0)), "a pinned frequency must be finite");
    directory_.pin(in_range("port", port, 0, num_sources() - 1)).frequency = hertz;
}

void Wideband::pin_column(int port, const std::vector<Sample>& column)
{
    const Vector checked = checked_pin(port, num_sources(), column, num_antennas());
    directory_.pin(port).column = checked;
}

std::vector<Interval> Wideband::bands_in_hertz() const
{
    std::vector<Interval> bands(num_sources(), {NAN, NAN});
    for (const Transmitter& known : directory_.transmitters())
        if (known.port >= 0)
            bands[known.port] = known.band;
    return bands;
}

Status Wideband::status() const
{
    Status status = idle_status();
    status.demixing.assign(num_sources(), std::vector<Sample>(num_antennas()));
    status.bad_antennas = plan_.bad_antennas();
    int reported = 0;
    for (const Transmitter& known : directory_.transmitters())
        if (known.port >= 0) {
            report(known, status);
            status.model_fit += 1 / (1 + std::pow(10.f, -known.settled.band_sinr_db / 10));
            ++reported;
        }
    status.model_fit /= std::max(reported, 1);
    return status;
}

/// A port that is kept through a pause goes on naming its transmitter.
void Wideband::report(const Transmitter& holder, Status& status) const
{
    const int port = holder.port;
    status.active[port] = ports_[port].is_playing();
    const bool is_record = end_ || analysed_;
    const bool is_live = !is_record && status.active[port] && holder.verdict.state != "quiet";
    const Verdict& verdict = is_live ? holder.verdict : holder.settled;
    status.state[port] = is_live || is_record ? verdict.state : "quiet";
    if (status.state[port] == "locked" && holder.band.width() * decimation_ > dial_.sample_rate &&
        decimation_ > 1)
        status.state[port] = "too wide";
    status.locked[port] = status.state[port] == "locked";
    status.sinr_db[port] = verdict.sinr_db;
    status.band_sinr_db[port] = verdict.band_sinr_db;
    status.bands[port] = {float((holder.band.centre() - dial_.frequency) / dial_.sample_rate),
                          float(holder.band.width() / dial_.sample_rate)};
    status.source_ids[port] = holder.id;
    status.demixing[port] = holder.weights;
    for (int antenna = 0; antenna < holder.column.size(); ++antenna)
        status.mixing[antenna][port] = Sample(holder.column[antenna]);
}

} // namespace amlss::wideband
