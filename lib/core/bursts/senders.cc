#include "core/bursts/senders.h"

#include <utility>

namespace amlss::bursts
{

namespace
{
/// More than a receiver of ADS-B or AIS hears at once.
constexpr size_t kMostSenders = 512;

/// A sender's column may move by this squared sine between packets: half a degree.
constexpr double kDrift = 1e-4;

/// Senders are recalled only if the chance of a stranger lying in the space is below this, and if
/// they explain this share of what the fitted column does.
constexpr double kCoincidence = 0.2, kExplained = 0.5;
} // namespace

double Senders::strength(const Column& column) const
{
    return inner(column, times(background_.precision(), column)).real();
}

void Senders::follow_background()
{
    if (std::exchange(version_, background_.version()) != background_.version())
        for (Sender& sender : known_)
            sender.strength = strength(sender.column);
}

bool Senders::recall(const Traffic& traffic, Packet& packet, Stretch window)
{
    follow_background();
    window = window.within(packet.on);
    const int size = packet.column.size();
    Square outside = background_.precision(); // of the space
    int spare = size;
    double faintest = INFINITY;
    const auto add_to_space = [&](const Packet& member) {
        if (const Beam beam(outside, member.column); beam.sinr > 1) {
            add_outer(outside, beam.weights, -beam.sinr);
            faintest = std::min(faintest, beam.sinr);
            --spare;
        }
    };
    for (const Packet& other : traffic.packets)
        if (&other != &packet && other.on.within(window).length() >= kEnoughAlone)
            add_to_space(other);
    const int spare_before = spare;
    add_to_space(packet);
    const double tolerance = linear::chance_gain(spare) * packet.span / (window.length() * faintest) + kDrift;
    if (spare < 1 || std::pow(tolerance, spare) * known_.size() > kCoincidence)
        return false;

    const Column fitted = packet.column;
    const double needed = spare < spare_before ? kExplained : 0;
    Square moments, precision;
    double most = 1;
    for (const Sender& sender : known_) {
        const Column column = sender.column;
        if (!sender.was_alone || inner(column, times(outside, column)).real() >
                                     sender.strength * (tolerance + linear::kSurprise * sender.error))
            continue;
        if (!moments.size()) {
            traffic.history.moments(window, moments);
            if (!traffic.precision_over(window, &packet, nullptr, precision))
                return false;
        }
        const Beam beam(precision, column);
        const double power = inner(beam.weights, times(moments, beam.weights)).real() / window.length();
        if (power * beam.sinr > std::max(most, needed * Beam(precision, fitted).sinr)) {
            most = power * beam.sinr;
            packet.column = column * std::sqrt(power - 1 / beam.sinr);
        }
    }
    return most > 1;
}

int Senders::recognise(const Packet& packet)
{
    follow_background();
    const int size = packet.column.size();
    const Column seen = times(background_.precision(), packet.column);
    const double own = inner(seen, packet.column).real();
    // Under other packets nearly all the error lies along one direction.
    const double limit = linear::chance_gain(1), error = packet.error * packet.span;
    Sender* best = nullptr;
    double least = INFINITY;
    for (Sender& sender : known_) {
        const Complex shared = inner(sender.column.data(), seen.data(), size);
        const double apart = 1 - std::norm(shared) / (own * sender.strength);
        const double variance = error + sender.error + kDrift;
        if (!(apart < limit * variance))
            continue;
        if (const double cost = apart / variance + std::log(variance); cost < least)
            least = cost, best = &sender;
    }
    if (best) {
        const Complex shared = inner(best->column.data(), seen.data(), size) / best->strength;
        const double share = (best->error + kDrift) / (best->error + kDrift + error);
        best->column = (1 - share) * shared * best->column + share * packet.column;
        best->error = share * error;
        best->heard = packet.on.first;
        best->was_alone |= packet.was_alone;
        best->strength = strength(best->column);
        return best->number;
    }
    if (known_.size() == kMostSenders)
        known_.erase(std::min_element(known_.begin(), known_.end(),
                                      [](auto& a, auto& b) { return a.heard < b.heard; }));
    known_.push_back({next_number_, packet.column, error, own, packet.on.first, packet.was_alone});
    next_number_ = (next_number_ + 1u) & INT32_MAX;
    return known_.back().number;
}

} // namespace amlss::bursts
