#include "core/band/port.h"

#include "core/band/band_kernels.h"

namespace amlss::wideband
{

namespace
{
/// A port is tuned again when its transmitter is off by this share of its passband.
constexpr double kOffTune = 0.1;
} // namespace

void Port::render(const Transmitter* holder, const Frame& frame)
{
    const bool is_heard = holder && holder->is_heard();
    const bool has_tail = has_tail_ && holder && holder->id == id_;
    if (is_heard && is_tuned_)
        tune(*holder, frame);
    announce(holder, frame);
    if (frame.spectra) {
        for (size_t index = 0; is_heard && index < holder->parts.size(); ++index)
            frame.spectra->push_back(spectrum(holder->id, holder->parts[index], frame));
        return;
    }
    is_silent_ = !is_heard && !has_tail;
    has_tail_ = is_heard;
    if (is_silent_)
        return;
    Fft& fft = frame.fft;
    std::fill_n(is_heard ? fft.bins() : fft.time(), framing_.size, Sample());
    for (const Transmitter::Part& part : holder->parts)
        place(part, frame);
    if (is_heard)
        fft.inverse();
    if (has_tail)
        add_scaled(&samples_[framing_.hop()], 1, framing_.overlap(), fft.time());
    limit(fft.time(), framing_.hop());
    samples_.assign(fft.time(), fft.time() + framing_.size);
}

/// The old and the new oscillator agree in the middle of the overlap, so there is no seam.
void Port::tune(const Transmitter& holder, const Frame& frame)
{
    const Subband::Voice& voice = holder.parts.back().voice;
    const int centre =
        std::lround(std::remainder(voice.subband->frequency(voice.sighting->band.centre()), 1.0) *
                    frame.input_size);
    const double allowed =
        kOffTune * std::min<double>(voice.sighting->passband.width(), framing_.size);
    if (holder.id == id_ && std::abs(centre - shift_) <= allowed &&
        voice.subband->dial().frequency == dial_)
        return;
    turns_ = std::remainder(turns_ + (centre - shift_) * (frame.quarter % 4 + 0.5) / 4, 1.0);
    shift_ = centre;
    dial_ = voice.subband->dial().frequency;
    is_retuned_ = true;
}

void Port::announce(const Transmitter* holder, const Frame& frame)
{
    const auto position = [&](double time) { return frame.position + int(time * framing_.size); };
    const double hop = double(framing_.hop()) / framing_.size;
    Interval time{1, 0};
    if (holder)
        for (const Transmitter::Part& part : holder->parts)
            time = {std::min(time.low, part.voice.time.low),
                    std::max(time.high, part.voice.time.high)};
    if (is_playing_ && (time.width() <= 0 || holder->id != id_)) {
        frame.events.push_back({frame.position, number_, false, id_});
        is_playing_ = false;
    }
    if (time.width() <= 0)
        return;
    id_ = holder->id;
    if (time.low >= hop && !is_playing_)
        return;
    if (!is_playing_ || is_retuned_) {
        const uint64_t start = position(is_playing_ ? 0 : time.low);
        if (!is_playing_)
            frame.events.push_back({start, number_, true, id_});
        frame.tunings.push_back(
            {start, number_, holder->band.centre(), holder->band.width(),
             holder->parts.back().voice.subband->dial().hertz(double(shift_) / frame.input_size)});
    }
    is_retuned_ = false;
    if (!(is_playing_ = time.high >= hop))
        frame.events.push_back({position(time.high), number_, false, id_});
}

Spectrum Port::spectrum(int source, const Transmitter::Part& part, const Frame& frame)
{
    const Subband& subband = *part.voice.subband;
    frame.scratch.resize(subband.size());
    subband.transform(part.voice.source, frame.scratch.data());
    const Interval& passband = part.voice.sighting->passband;
    const int low = passband.low, count = std::ceil(passband.high) - low;
    Spectrum made{source, frame.quarter * (frame.input_size / 4), subband.dial().frequency,
                  subband.first_bin() + low, std::vector<Sample>(count)};
    add_scaled(&frame.scratch[low], part.gain, count, made.bins.data());
    return made;
}

/// Adds the bins of a part's passband to the frame's, as far as the output's rate holds them.
void Port::place(const Transmitter::Part& part, const Frame& frame) const
{
    const Subband& subband = *part.voice.subband;
    frame.scratch.resize(subband.size());
    subband.transform(part.voice.source, frame.scratch.data());
    const Interval& passband = part.voice.sighting->passband;
    int low = passband.low, high = std::ceil(passband.high);
    int zero = shift_ - subband.first_bin(); // the subband's bin that goes to 0 Hz
    zero += frame.input_size * std::lround((passband.centre() - zero) / frame.input_size);
    if (is_tuned_) {
        low = std::max(low, zero - framing_.size / 2);
        high = std::min(high, zero + framing_.size / 2);
    }
    const double turns = turns_ - shift_ * (frame.quarter % 4) / 4.0;
    const Sample gain = part.gain * Sample(std::polar(1.0, 2 * M_PI * turns));
    for_runs(low - zero, high - low, framing_.size, [&](int bin, int index, int count) {
        add_scaled(&frame.scratch[low + index], gain, count, frame.fft.bins() + bin);
    });
}

void Port::read(int first, int count, Sample* out) const
{
    if (is_silent_)
        std::fill_n(out, count, Sample());
    else
        std::copy_n(samples_.data() + first, count, out);
}

} // namespace amlss::wideband
