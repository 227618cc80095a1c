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
} // namespace

double Senders::strength(const Column& column) const
{
    return inner(column, times(background_.precision(), column)).real();
}

int Senders::recognise(const Packet& packet)
{
    if (std::exchange(version_, background_.version()) != background_.version())
        for (Sender& sender : known_)
            sender.strength = strength(sender.column);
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
        *best = {best->number, std::move(best->column), share * error, 0, packet.on.first};
        best->strength = strength(best->column);
        return best->number;
    }
    if (known_.size() == kMostSenders)
        known_.erase(std::min_element(known_.begin(), known_.end(),
                                      [](auto& a, auto& b) { return a.heard < b.heard; }));
    known_.push_back({next_number_, packet.column, error, own, packet.on.first});
    next_number_ = (next_number_ + 1u) & INT32_MAX;
    return known_.back().number;
}

} // namespace amlss::bursts
