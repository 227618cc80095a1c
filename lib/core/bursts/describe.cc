#include "core/bursts/describe.h"

#include "core/bursts/sample_loops.h"
#include "core/lock.h"

namespace amlss::bursts
{

namespace
{
/// The most that the model resolves.
constexpr double kMostSinr = 1e5;

/// The mean turn from sample to sample. If the symbols hide it, as PSK at one sample a symbol does,
/// that of the square or the fourth power. It overwrites the signal.
std::optional<double> frequency_of(kernels::Plane y, Time length)
{
    for (int power = 1; power <= 4; power *= 2) {
        const Complex turn = lagged_sum(y, y, 1, length);
        if (std::norm(turn) * length > linear::kSurprise * std::norm(lagged_sum(y, y, 0, length)))
            return std::arg(turn) / (2 * M_PI * power);
        for (Time t = 0; t < length; ++t) {
            const float re = y.re[t], im = y.im[t], scale = 1 / std::sqrt(re * re + im * im + 1e-9f);
            y.re[t] = (re * re - im * im) * scale;
            y.im[t] = 2 * re * im * scale;
        }
    }
    return std::nullopt;
}

/// The share of the output that errors in the other packets' columns let through. Each is known
/// from its samples under this packet, and far better from those beyond it.
double leak_into(const Packet& packet, const Traffic& traffic)
{
    const double sinr = Beam(traffic.background.precision(), packet.column).sinr;
    double leak = 0;
    for (const Packet& other : traffic.packets) {
        const Stretch on = other.on.within(traffic.history.kept());
        const double shared = on.within(packet.on).length(), beyond = on.length() - shared;
        if (&other != &packet && shared > 0)
            leak += shared / packet.on.length() /
                    (shared / std::min(packet.span, other.span) + std::max(beyond - kStep, 0.0) * sinr);
    }
    return leak;
}
} // namespace

Burst describe(const Traffic& traffic, Packet& packet, Stretch stretch, Senders& senders)
{
    Burst burst{};
    burst.start = stretch.first;
    const kernels::Plane y = traffic.scratch(stretch.length());
    double noise = 0;
    traffic.for_pieces(stretch, &packet, nullptr, [&](const Piece& piece) {
        const Beam beam(piece.precision, packet.column);
        traffic.history.form_beam(beam.weights, piece.stretch, y, piece.stretch.first - stretch.first);
        const Time count = std::max<Time>(piece.stretch.within(packet.on).length(), 0);
        noise += count / (beam.sinr * packet.on.length());
        burst.collided |= count && piece.is_shared;
    });
    burst.samples.resize(stretch.length());
    for (Time t = 0; t < stretch.length(); ++t)
        burst.samples[t] = {y.re[t], y.im[t]};
    burst.mixing.assign(packet.column.begin(), packet.column.end());
    burst.frequency_offset = frequency_of(y, stretch.length());

    noise += 1 / kMostSinr + (burst.collided ? leak_into(packet, traffic) : 0);
    const bool is_mixture = packet.is_mixture || packet.has_risen;
    const Claim claim{is_mixture ? Doubt::mixture : Doubt::none, 1 / (noise + is_mixture)};
    burst.state = word_for(claim);
    burst.sinr_db = decibels(claim.sinr);
    burst.sender = packet.is_mixture ? -1 : senders.recognise(packet);
    return burst;
}

} // namespace amlss::bursts
