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

/// Senders are recalled only if the chance of a stranger lying in the space is below this.
constexpr double kCoincidence = 0.2;

/// The squared correlation of two packets' signals. The most is over 1, for a packet may be
/// louder for a while than its fit says.
constexpr double kUsualCorrelation = 0.1, kMostCorrelation = 2;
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
    double last_sinr = 0;
    const auto add_to_space = [&](const Packet& member) {
        if (const Beam beam(outside, member.column); beam.sinr > 1) {
            add_outer(outside, beam.weights, -beam.sinr);
            last_sinr = beam.sinr;
            --spare;
        }
    };
    for (const Packet& other : traffic.packets)
        if (&other != &packet && other.on.within(window).length() >= kEnoughAlone)
            add_to_space(other);
    add_to_space(packet);
    const double tolerance =
        linear::chance_gain(spare) * background_.span() / (window.length() * last_sinr) + kDrift;
    if (spare < 1 || std::pow(tolerance, spare) * known_.size() > kCoincidence)
        return false;

    Square precision;
    if (!traffic.precision_over(window, &packet, nullptr, precision))
        return false;
    const Column fitted = packet.column;
    const Beam beam(precision, fitted);
    double least = INFINITY;
    // One direction outside the space rules out nearly every sender.
    Eigen::Index widest;
    outside.diagonal().cwiseProduct(background_.covariance().diagonal()).real().maxCoeff(&widest);
    const double probe_power = outside(widest, widest).real();
    const Column probe = outside.col(widest);
    for (const Sender& sender : known_) {
        const double allowed = sender.strength * (tolerance + linear::kSurprise * sender.error);
        if (!sender.times_alone ||
            std::norm(inner(probe.data(), sender.column.data(), size)) > allowed * probe_power)
            continue;
        Column column = sender.column;
        const Column astray = times(outside, column);
        if (inner(column, astray).real() > allowed)
            continue;
        // The fit's column is the sender's, and some of each other's by their signals' correlation.
        const Complex passed = inner(beam.weights, column);
        column = (column - times(background_.covariance(), astray)) / passed;
        const Column moved = column - fitted;
        const double correlation = inner(moved, times(precision, moved)).real();
        const double cost = correlation / kUsualCorrelation - std::log(sender.times_alone);
        if (correlation < kMostCorrelation && cost < least) {
            least = cost;
            packet.column = column;
        }
    }
    return least < INFINITY;
}

int Senders::recognise(const Packet& packet)
{
    follow_background();
    const int size = packet.column.size();
    const Column seen = times(background_.precision(), packet.column);
    const double own = inner(seen, packet.column).real();
    // Under other packets nearly all the error lies along one direction.
    const double limit = linear::chance_gain(1),
                 error = packet.error * (packet.was_alone ? background_.span() : packet.span);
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
        best->heard = packet.on.first;
        if (best->times_alone && !packet.was_alone)
            return best->number;
        const Complex shared = inner(best->column.data(), seen.data(), size) / best->strength;
        const double share = packet.was_alone && !best->times_alone
                                 ? 1
                                 : (best->error + kDrift) / (best->error + kDrift + error);
        best->column = (1 - share) * shared * best->column + share * packet.column;
        best->error = share * error;
        best->times_alone += packet.was_alone;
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
