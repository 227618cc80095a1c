#include "core/bursts/traffic.h"

#include "core/bursts/sample_loops.h"
#include "core/numerics/eigenvectors.h"

namespace amlss::bursts
{

namespace
{
/// A radio's images and distortion have under this share of a packet's power.
constexpr double kFaint = 0.1;

/// A packet is not alone where twice the noise is left beside it.
constexpr double kLeastTrust = 0.5;
} // namespace

bool Traffic::precision_over(Stretch stretch, const Packet* one, const Packet* other,
                             Square& precision) const
{
    const auto for_each_heard = [&](auto&& visit) {
        for (const Packet& packet : packets)
            if (const Time length = stretch.within(packet.on).length();
                length > 0 && is_beside(packet, one, other))
                visit(packet, double(length) / stretch.length());
    };
    const Packet* first = nullptr;
    Column seen;
    double spill = 0;
    for_each_heard([&](const Packet& packet, double share) {
        const Column own = times(background.precision(), packet.column);
        spill += share * packet.spill * inner(own, packet.column).real();
        if (!first)
            first = &packet, seen = own;
    });
    if (!first)
        return false;
    precision = background.precision() * (1 / (1 + spill));
    seen *= 1 / (1 + spill);
    for_each_heard([&](const Packet& packet, double share) {
        if (&packet != first)
            seen = times(precision, packet.column);
        add_outer(precision, seen, -share / (1 + share * inner(seen, packet.column).real()));
    });
    return true;
}

double Traffic::fit(Packet& packet, Stretch window) const
{
    const int size = history.antennas();
    Square moments, information = Square::Zero(size, size);
    Column pull = Column::Zero(size);
    double gain = 0, power = 0, weight = 0;
    Time alone = 0;
    // One step of expectation maximisation. The pieces in which it is alone count most.
    for_pieces(window.within(packet.on), &packet, nullptr, [&](const Piece& piece) {
        history.moments(piece.stretch, moments);
        const Beam beam(piece.precision, packet.column);
        const Column correlation = times(moments, beam.weights);
        const double count = piece.stretch.length(), share = beam.sinr / (1 + beam.sinr);
        const double energy = inner(beam.weights, correlation).real();
        // A piece that holds more than the model knows counts for less.
        const Column seen = times(piece.precision, correlation);
        const double left = trace_of_product(piece.precision, moments) -
                            inner(seen, correlation).real() / (energy + 1e-30);
        const double trust = 1 / std::max(left / (count * std::max(size - 1, 1)), 1.0);
        pull += trust * share * seen;
        information += trust * (share * share * energy + count * (1 - share)) * piece.precision;
        gain += energy * beam.sinr * share - count * std::log(1 + beam.sinr);
        power += share * share * (energy - count / beam.sinr);
        alone += piece.is_shared || trust < kLeastTrust ? 0 : piece.stretch.length();
        weight += share * share * count;
    });
    packet.was_alone = alone >= kEnoughAlone;
    if (!(power > 0))
        return 0;
    Square root = Square::Zero(size, size);
    linear::whiten(information, root);
    const Column fitted = root.lazyProduct(Column(root.adjoint().lazyProduct(pull)));
    // That step would take many rounds to change the level.
    const auto strength = [&](const Column& column) {
        return inner(column, times(background.precision(), column)).real();
    };
    const double level = power / weight * strength(packet.column), found = strength(fitted);
    if (!(found > 0) || !std::isfinite(level / found))
        return 0;
    if (packet.is_parted && !packet.was_alone)
        packet.column *= std::sqrt(power / weight);
    else
        packet.column = fitted * std::sqrt(level / found);
    const Column seen = times(background.precision(), fitted);
    packet.error = 0;
    for (int k = 0; k < size; ++k)
        packet.error +=
            (strength(root.col(k)) - std::norm(inner(seen, root.col(k))) / found) / level;
    return gain;
}

double Traffic::apart(const Packet& a, const Packet& b) const
{
    const Beam beam(background.precision(), a.column);
    return 1 - std::norm(inner(beam.weights, b.column)) * beam.sinr / sinr_alone(b);
}

bool Traffic::is_faint_beside(const Packet& packet, const Packet& other) const
{
    return sinr_alone(packet) * apart(packet, other) < kFaint * sinr_alone(other);
}

kernels::Plane Traffic::scratch(Time length) const
{
    scratch_.reserve(2, length + kernels::Planes::kPadding);
    return scratch_[0];
}

kernels::Plane Traffic::signal(const Packet& packet, Stretch stretch) const
{
    const kernels::Plane y = scratch(stretch.length());
    for_pieces(stretch, &packet, nullptr, [&](const Piece& piece) {
        history.form_beam(Beam(piece.precision, packet.column).weights, piece.stretch, y,
                          piece.stretch.first - stretch.first);
    });
    return y;
}

Traffic::Pair Traffic::signals(const Packet& first, const Packet& second, Stretch stretch) const
{
    Pair pair{scratch(stretch.length()), scratch_[1], 0};
    for_pieces(stretch, &first, &second, [&](const Piece& piece) {
        const Beam one(piece.precision, first.column), other(piece.precision, second.column);
        const Complex into_one = inner(second.column, one.weights);
        const Complex into_other = inner(first.column, other.weights);
        const double scale = 1 / std::max(1 - (into_one * into_other).real(), 1e-6);
        const Time at = piece.stretch.first - stretch.first;
        history.form_beam(scale * (one.weights - into_one * other.weights), piece.stretch,
                          pair.first, at);
        history.form_beam(scale * (other.weights - into_other * one.weights), piece.stretch,
                          pair.second, at);
        pair.second_noise += scale / other.sinr * piece.stretch.length() / stretch.length();
    });
    return pair;
}

} // namespace amlss::bursts
