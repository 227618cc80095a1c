#include "core/bursts/edges.h"

namespace amlss::bursts
{

namespace
{
/// A column that was fitted under another packet lets this share of that one's power through.
constexpr double kLeak = 1.0 / kStep;

/// An edge is plausible while it is within this log-likelihood of the best.
constexpr float kPlausible = 4;

/// A pause this many times the mean of a packet's earlier pauses ends it.
constexpr Time kPauseRatio = 8;

/// What is shorter than this is only a packet's first pulses, and may pause as long.
constexpr Time kFirstPulses = 48;

/// A bare carrier of up to this length says nothing, so it is one pulse of many. They may be this
/// many times their length apart.
constexpr Time kLongestPulse = 512, kPulseRatio = 6;

/// A longer span comes from a strong, narrow signal, and not from the noise after it.
constexpr double kLongestSpan = 16;

/// The log-likelihood that settles whether a packet is on.
float sureness(const Packet& packet)
{
    return 2 * linear::kSurprise * std::min(packet.span, kLongestSpan);
}
} // namespace

const float* Edges::evidence(const Packet& packet, Stretch stretch) const
{
    const kernels::Plane y = traffic_.scratch(stretch.length());
    traffic_.for_pieces(stretch, &packet, nullptr, [&](const Piece& piece) {
        const Beam beam(piece.precision, packet.column);
        const Time first = piece.stretch.first - stretch.first,
                   last = first + piece.stretch.length();
        traffic_.history.form_beam(beam.weights, piece.stretch, y, first);
        const double off = 1 / beam.sinr + (piece.is_shared ? kLeak : kLeak * kLeak), on = off + 1;
        const float slope = 1 / (off * on), cost = std::log(float(on / off));
        for (Time t = first; t < last; ++t)
            y.re[t] = slope * (y.re[t] * y.re[t] + y.im[t] * y.im[t]) - cost;
    });
    return y.re;
}

/// The stretch of the most evidence, where no stretch counts for more than `enough`.
Stretch Edges::best(const Packet& packet, Stretch window, float enough) const
{
    const float* const gains = evidence(packet, window);
    Time begun = 0, first = 0, last = 0;
    float sum = 0, most = 1e-9;
    for (Time t = 0; t < window.length(); ++t) {
        sum = std::min(std::max(sum + gains[t], 0.f), enough);
        begun += (t + 1 - begun) & -Time(sum == 0);
        first += (begun - first) & -Time(sum > most);
        last += (t + 1 - last) & -Time(sum >= most);
        most = std::max(most, sum);
    }
    return {window.first + first, window.first + last};
}

Stretch Edges::likeliest(const Packet& packet, Stretch window) const
{
    return best(packet, window, INFINITY);
}

Stretch Edges::trimmed(const Packet& packet) const
{
    return best(packet, packet.on, sureness(packet));
}

Stretch Edges::longest_pause_in(const Packet& packet, Stretch window) const
{
    const float* const gains = evidence(packet, window);
    Time run = 0, longest = 0, last = 0;
    for (Time t = 0; t < window.length(); ++t) {
        run = (run + 1) & -Time(gains[t] < 0);
        if (run > longest)
            longest = run, last = t + 1;
    }
    return {window.first + last - longest, window.first + last};
}

Time Edges::patience(const Packet& packet, const Trail& trail) const
{
    const Time length = std::max(trail.heard, packet.tail.heard) - packet.on.first;
    const Time pulse = (length - trail.paused) / (trail.pauses + 1);
    const bool is_keyed = packet.is_carrier && pulse <= kLongestPulse;
    return std::max({max_gap_, is_keyed ? kPulseRatio * pulse : 0,
                     kPauseRatio * trail.paused / (trail.pauses + 1),
                     length < kFirstPulses ? kFirstPulses : 0});
}

bool Edges::follow(const Packet& packet, Trail& trail, Time bound) const
{
    const Time direction = bound < trail.reached ? -1 : 1;
    const float sure = sureness(packet);
    while (trail.reached != bound) {
        const Time count = std::min(std::abs(bound - trail.reached), kStep);
        const Time first = direction > 0 ? trail.reached : trail.reached - count;
        const float* gain =
            evidence(packet, {first, first + count}) + (direction > 0 ? 0 : count - 1);
        // In samples from `reached`, and without branches, which pulses would defeat.
        const Time origin = trail.reached;
        Time heard = direction * (trail.heard - origin), t = 0;
        Time plausible = direction * (trail.plausible - origin), pauses = 0, paused = 0;
        const Time longest = patience(packet, trail);
        float deficit = trail.deficit;
        bool has_ended = false;
        for (; t < count && !has_ended; gain += direction) {
            deficit = std::max(deficit - *gain, 0.f);
            const Time is_heard = deficit == 0, pause = (t - heard) & -is_heard;
            ++t;
            pauses += pause > 0;
            paused += pause;
            heard += pause + is_heard;
            plausible += (t - plausible) & -Time(deficit < kPlausible);
            has_ended = (t - heard > longest) & (deficit > sure);
        }
        trail = {origin + direction * t,         origin + direction * heard,
                 origin + direction * plausible, deficit,
                 trail.pauses + pauses,          trail.paused + paused};
        if (has_ended)
            return true;
    }
    return false;
}

} // namespace amlss::bursts
