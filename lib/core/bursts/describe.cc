#include "core/bursts/describe.h"

#include "core/bursts/audit.h"
#include "core/bursts/sample_loops.h"

namespace amlss::bursts
{

namespace
{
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

Burst Describer::describe(const Packet& packet, Stretch stretch)
{
    Burst burst{};
    burst.start = stretch.first;
    const kernels::Plane y = traffic_.scratch(stretch.length());
    Audit audit(traffic_, packet);
    traffic_.for_pieces(stretch, &packet, nullptr, [&](const Piece& piece) {
        const Beam beam(piece.precision, packet.column);
        traffic_.history.form_beam(beam.weights, piece.stretch, y,
                                   piece.stretch.first - stretch.first);
        audit.add(piece, beam);
    });
    burst.collided =
        audit.is_shared() ||
        std::any_of(traffic_.packets.begin(), traffic_.packets.end(), [&](const Packet& other) {
            return other.owner == packet.number && !other.is_echo;
        });
    burst.samples.resize(stretch.length());
    for (Time t = 0; t < stretch.length(); ++t)
        burst.samples[t] = {y.re[t], y.im[t]};
    burst.mixing.assign(packet.column.begin(), packet.column.end());

    const kernels::Plane own = from(y, packet.on.first - stretch.first);
    const Claim claimed = audit.claim(own);
    burst.state = word_for(claimed);
    burst.sinr_db = decibels(claimed.sinr);
    sizes_.resize(packet.on.length());
    burst.frequency_offset = frequency_of(own, Row(sizes_.data(), sizes_.size()));
    burst.sender = packet.is_mixture ? -1 : senders_.recognise(packet);
    return burst;
}

} // namespace amlss::bursts
