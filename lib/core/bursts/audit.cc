#include "core/bursts/audit.h"

#include "core/bursts/envelope.h"

namespace amlss::bursts
{

namespace
{
/// More of another packet than this adds nothing to what is known of its column.
constexpr Time kEnoughBeyond = 8 * kStep;

/// An output that cannot rule out this share of interference may be a mixture.
constexpr double kMostUnproven = 0.25;

/// An echo or a distortion seldom puts more than this many times as much on a packet's column,
/// where it cannot be seen, as off it.
constexpr double kHiddenRatio = 16;

/// The share of the output that errors in the other packets' columns let through. Each is known
/// from its samples under this packet, and far better from those beyond it.
double leak_into(const Traffic& traffic, const Packet& packet)
{
    const double sinr = traffic.sinr_alone(packet);
    double leak = 0;
    for (const Packet& other : traffic.packets) {
        const Stretch on = other.on.within(packet.on.widened(kEnoughBeyond));
        const double shared = on.within(packet.on).length(), beyond = on.length() - shared;
        if (&other != &packet && other.owner != packet.number && shared > 0)
            leak +=
                shared / packet.on.length() /
                (shared / std::min(packet.span, other.span) + std::max(beyond - kStep, 0.0) * sinr);
    }
    return leak;
}

/// What came with a packet in other directions shows how much of the same is in its own.
double shadow_share(const Traffic& traffic, const Packet& packet)
{
    double power = 0;
    for (const Packet& other : traffic.packets)
        if (other.owner == packet.number)
            power += traffic.sinr_alone(other) * other.on.within(packet.on).length() /
                     packet.on.length();
    return power / traffic.sinr_alone(packet);
}

/// Whether an antenna is spare throughout, so that a packet that the model lacks would have shown,
/// and every column in the collision was measured alone.
bool is_vouched_for(const Traffic& traffic, const Packet& packet)
{
    const auto& all = traffic.packets;
    const int most = std::max<int>(std::lround(traffic.background.energy()) - 1, 1);
    return std::all_of(all.begin(), all.end(), [&](const Packet& other) {
        const Stretch shared = other.on.within(packet.on);
        const auto is_on = [&](const Packet& third) {
            return third.on.meets({shared.first, shared.first + 1});
        };
        return shared.length() <= 0 || other.is_echo ||
               ((other.was_alone || other.is_recalled) &&
                std::count_if(all.begin(), all.end(), is_on) <= most);
    });
}
} // namespace

void Audit::add(const Piece& piece, const Beam& beam)
{
    const Stretch on = piece.stretch.within(packet_.on);
    if (on.length() <= 0)
        return;
    const double count = on.length(), scale = 1 / (beam.sinr * packet_.on.length());
    noise_ += count * scale;

    Square moments;
    traffic_.history.moments(on, moments);
    const double left = trace_of_product(piece.precision, moments) -
                        inner(beam.weights, times(moments, beam.weights)).real() * beam.sinr;
    const double usual = std::max(traffic_.background.energy() - 1, 0.0) * count;
    astray_ += std::max(left - usual, 0.0) * scale;
    astray_chance_ += usual * scale * scale;

    // Clipping makes colliding packets modulate each other, on their own columns. A lone packet
    // that keeps to its column may repeat its extremes only because it has no noise.
    is_shared_ |= piece.is_shared;
    const bool may_clip = piece.is_shared || left > 2 * usual + count;
    for (int k = 0; may_clip && k < beam.weights.size(); ++k)
        noise_ += std::norm(beam.weights[k]) * traffic_.history.clipped_power(k, on) * count /
                  packet_.on.length();
}

Claim Audit::claim(kernels::Plane y) const
{
    const Time length = packet_.on.length();
    const double shadow = shadow_share(traffic_, packet_);
    const double expected = packet_.spill + noise_ + leak_into(traffic_, packet_) + shadow;
    if (packet_.is_mixture || is_uneven(y, length))
        return {Doubt::mixture, 1 / (expected + 1)};
    const double astray =
        shadow + std::max(astray_ - std::sqrt(linear::kSurprise * astray_chance_), 0.0);
    const bool is_doubted = is_shared_ && !is_vouched_for(traffic_, packet_);
    if (!is_doubted && kHiddenRatio * astray <= expected)
        return {Doubt::none, 1 / expected};
    const double unproven = ripple_of(y, length);
    // An echo of a smooth signal mostly turns its phase, which its envelope hardly shows.
    const double hidden = std::min(kHiddenRatio * astray, packet_.span * unproven);
    const double error = std::max({expected, hidden, is_doubted ? std::min(unproven, 1.0) : 0});
    return {is_doubted && unproven > kMostUnproven ? Doubt::mixture : Doubt::none, 1 / error};
}

} // namespace amlss::bursts
