#include "core/bursts/describe.h"

#include "core/bursts/sample_loops.h"

namespace amlss::bursts
{

namespace
{
/// More of another packet than this adds nothing to what is known of its column.
constexpr Time kEnoughBeyond = 8 * kStep;

/// An output that cannot rule out this share of interference may be a mixture.
constexpr double kMostUnproven = 0.25;

/// A carrier's turn is measured again over lags that grow by this factor, while it keeps this
/// share of its coherence.
constexpr Time kLagRatio = 8;
constexpr double kSteadyCarrier = 0.8;

using Row = Eigen::Map<Eigen::ArrayXf>;

double refined(double turn, kernels::Plane y, const Row& sizes)
{
    const Time length = sizes.size();
    for (Time lag = kLagRatio; lag < length / 2; lag *= kLagRatio) {
        const Complex left = lagged_sum(y, y, lag, length) * std::polar(1.0, -turn * lag);
        if (left.real() <= 0 ||
            std::abs(left) <
                kSteadyCarrier * (sizes.head(length - lag) * sizes.tail(length - lag)).sum())
            break;
        turn += std::arg(left) / lag;
    }
    return turn;
}

/// The mean turn from sample to sample. If the symbols hide it, as PSK at one sample a symbol does,
/// that of the square or the fourth power. It overwrites the signal, and `sizes`, of equal length.
std::optional<double> frequency_of(kernels::Plane y, Row sizes)
{
    const Time length = sizes.size();
    Row re(y.re, length), im(y.im, length);
    sizes = (re.square() + im.square() + 1e-9f).sqrt();
    const double chance = (sizes.head(length - 1) * sizes.tail(length - 1)).square().sum();
    for (int power = 1; power <= 4; power *= 2) {
        if (const Complex turn = lagged_sum(y, y, 1, length);
            std::norm(turn) > linear::kSurprise * chance)
            return refined(std::arg(turn), y, sizes) / (2 * M_PI * power);
        im = 2 * re * im / sizes;
        re = 2 * re.square() / sizes - sizes;
    }
    return std::nullopt;
}
} // namespace

/// The share of the output that errors in the other packets' columns let through. Each is known
/// from its samples under this packet, and far better from those beyond it.
double Describer::leak_into(const Packet& packet) const
{
    const double sinr = traffic_.sinr_alone(packet);
    double leak = 0;
    for (const Packet& other : traffic_.packets) {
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
double Describer::shadow_share(const Packet& packet) const
{
    double power = 0;
    for (const Packet& other : traffic_.packets)
        if (other.owner == packet.number)
            power += traffic_.sinr_alone(other) * other.on.within(packet.on).length() /
                     packet.on.length();
    return power / traffic_.sinr_alone(packet);
}

/// Whether an antenna is spare throughout, so that a packet that the model lacks would have shown,
/// and every column in the collision was measured alone.
bool Describer::is_vouched_for(const Packet& packet) const
{
    const auto& all = traffic_.packets;
    const int most = std::max<int>(std::lround(traffic_.background.energy()) - 1, 1);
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

/// `noise` is the model's. Where the model may be wrong, only what `y` proves is claimed.
Claim Describer::claim(const Packet& packet, kernels::Plane y, double noise, Stretch shared)
{
    if (packet.is_mixture || is_uneven(y, packet.on.length()))
        return {Doubt::mixture, 1 / (noise + 1)};
    if (shared.length() <= 0 || is_vouched_for(packet))
        return {Doubt::none, 1 / noise};
    const kernels::Plane doubted = from(y, shared.first - packet.on.first);
    radial_.set_length(shared.length());
    std::copy_n(doubted.re, shared.length(), radial_.signal().re);
    std::copy_n(doubted.im, shared.length(), radial_.signal().im);
    const double bound = std::min(radial_.score(packet.span).noise_bound, 0.5);
    const double unproven = bound / (1 - bound) * shared.length() / packet.on.length();
    return {unproven > kMostUnproven ? Doubt::mixture : Doubt::none, 1 / std::max(noise, unproven)};
}

Burst Describer::describe(const Packet& packet, Stretch stretch)
{
    Burst burst{};
    burst.start = stretch.first;
    const kernels::Plane y = traffic_.scratch(stretch.length());
    double noise = packet.spill;
    Stretch shared{stretch.last, stretch.first}; // from the first collision to the last
    traffic_.for_pieces(stretch, &packet, nullptr, [&](const Piece& piece) {
        const Beam beam(piece.precision, packet.column);
        traffic_.history.form_beam(beam.weights, piece.stretch, y,
                                   piece.stretch.first - stretch.first);
        const Time count = std::max<Time>(piece.stretch.within(packet.on).length(), 0);
        noise += count / (beam.sinr * packet.on.length());
        if (count && piece.is_shared)
            shared = {std::min(shared.first, piece.stretch.first), piece.stretch.last};
    });
    shared = shared.within(packet.on);
    burst.collided =
        shared.length() > 0 ||
        std::any_of(traffic_.packets.begin(), traffic_.packets.end(), [&](const Packet& other) {
            return other.owner == packet.number && !other.is_echo;
        });
    burst.samples.resize(stretch.length());
    for (Time t = 0; t < stretch.length(); ++t)
        burst.samples[t] = {y.re[t], y.im[t]};
    burst.mixing.assign(packet.column.begin(), packet.column.end());

    const kernels::Plane own = from(y, packet.on.first - stretch.first);
    const Claim claimed =
        claim(packet, own, noise + leak_into(packet) + shadow_share(packet), shared);
    burst.state = word_for(claimed);
    burst.sinr_db = decibels(claimed.sinr);
    sizes_.resize(packet.on.length());
    burst.frequency_offset = frequency_of(own, Row(sizes_.data(), sizes_.size()));
    burst.sender = packet.is_mixture ? -1 : senders_.recognise(packet);
    return burst;
}

} // namespace amlss::bursts
