#include "core/bursts/finder.h"

#include "core/bursts/drift.h"
#include "core/bursts/gaps.h"

#include <utility>

namespace amlss::bursts
{

namespace
{
/// The alarm is tuned to this excess of energy, in standard deviations of one sample's.
constexpr double kFaintest = 0.25;

/// Below this SINR, a packet could be an error in the background.
constexpr double kLeastSinr = 0.25;

/// The power method stops when a round gains less than this share, or after so many.
constexpr double kSettled = 0.003;
constexpr int kMostRounds = 16;

/// A packet's start is open to question for this many samples.
constexpr Time kYouth = 4 * kStep;

/// An open packet is fitted again whenever its age has grown by this factor.
constexpr Time kGrowth = 3;

/// Two columns are one if chance explains the squared sine between them, up to this.
constexpr double kRoughlyParallel = 0.25;

/// Packets that share a direction show this many times less of their columns than either alone.
constexpr double kSharing = 4;
} // namespace

void Finder::restart(Time position)
{
    origin_ = position_ = horizon_ = position;
    suspicion_ = {position};
    traffic_.packets.clear();
}

void Finder::advance(Time until, Time horizon)
{
    const Stretch step{position_, until};
    position_ = until;
    horizon_ = horizon;
    if (is_alarming(step)) {
        // A strong packet shows in the latest samples, and a weak one only in all the suspect ones.
        const auto admit_any = [&] {
            return admit({step.first, horizon_}) ||
                   (suspicion_.since < step.first &&
                    admit(reach().within({suspicion_.since, horizon_})));
        };
        int admitted = 0;
        while (admitted < traffic_.history.antennas() && admit_any())
            ++admitted;
        suspicion_ =
            admitted ? Suspicion{position_} : Suspicion{suspicion_.since, linear::kSurprise / 2};
    }
    for (Packet& packet : traffic_.packets)
        if (packet.is_open())
            follow(packet);
    traffic_.packets.remove_if([](const Packet& packet) { return packet.on.length() <= 0; });
}

bool Finder::is_alarming(Stretch step)
{
    Square moments, shared;
    traffic_.history.moments(step, moments);
    const bool is_busy = traffic_.precision_over(step, nullptr, nullptr, shared);
    const double energy =
        trace_of_product(is_busy ? shared : traffic_.background.precision(), moments);
    const double usual = traffic_.background.energy();
    const double excess = (energy - usual * step.length()) / std::sqrt(usual);
    suspicion_.level += kFaintest * (excess - kFaintest / 2 * step.length());
    if (!(suspicion_.level > 0) || position_ - suspicion_.since > kReach)
        suspicion_ = {position_};
    return suspicion_.level > linear::kSurprise;
}

/// The column that best explains what the packets do not, if chance does not explain that too.
bool Finder::propose(Stretch window, Column& column) const
{
    Square moments, shared;
    traffic_.history.moments(window, moments);
    const bool is_busy = traffic_.precision_over(window, nullptr, nullptr, shared);
    const Square& precision = is_busy ? shared : traffic_.background.precision();
    const int size = moments.rows();
    const double count = window.length(), usual = traffic_.background.energy();
    int loudest = 0;
    double most = 0, total = 0;
    for (int k = 0; k < size; ++k) {
        const double energy = inner(&precision.coeffRef(0, k), &moments(0, k), size).real();
        total += energy;
        if (energy > most)
            most = energy, loudest = k;
    }
    if (total - usual * count < std::sqrt(2 * linear::kSurprise * usual * count))
        return false;
    column = moments.col(loudest) / std::sqrt(moments(loudest, loudest).real());
    double ratio = 0;
    for (int round = 0; round < kMostRounds; ++round) {
        const Beam beam(precision, column);
        column = times(moments, beam.weights);
        const double earlier =
            std::exchange(ratio, inner(beam.weights, column).real() * beam.sinr / count);
        if (ratio < earlier * (1 + kSettled))
            break;
    }
    column *= std::sqrt((ratio - 1) / inner(column, times(precision, column)).real());
    return ratio > 1 + kLeastSinr &&
           count * (ratio - 1 - std::log(ratio)) > needed_gain(size) / 2 && column.allFinite();
}

bool Finder::admit(Stretch window)
{
    Packet found;
    found.number = next_number_++;
    if (!propose(window, found.column))
        return false;
    found.on = {window.first, kOpen};
    locate(found, window);
    const Stretch heard{found.on.first, horizon_};
    if (!found.is_open() || found.on.first >= position_)
        return false;
    const double gain = fit(found, heard);
    listen(found, heard);
    if (!(gain >
          needed_gain(found.column.size()) * std::max(found.span, traffic_.background.span())))
        return false;
    found.next_fit = found.on.first + kYouth;
    if (absorb_drift(traffic_, found, heard.within({position_ - kYouth, horizon_})))
        return true;
    Packet& packet = traffic_.packets.emplace_back(found);
    for (Packet& elder : traffic_.packets)
        if (elder.is_open() && elder.tail.reached < packet.on.first &&
            edges_.follow(elder, elder.tail, packet.on.first))
            elder.on.last = elder.tail.heard;
    if (!join(packet))
        settle_young(packet);
    return true;
}

void Finder::listen(Packet& packet, Stretch window) const
{
    if (window.length() < kEnoughAlone)
        return;
    const kernels::Plane y = traffic_.signal(packet, window);
    packet.span = span_of(y, window.length());
    packet.is_carrier = is_carrier(y, window.length());
}

/// Finds a packet's start afresh, from its likeliest samples in `window`, and opens it.
void Finder::locate(Packet& packet, Stretch window) const
{
    const Stretch core = edges_.likeliest(packet, window);
    if (core.length() <= 0) {
        packet.on = {0, 0};
        return;
    }
    packet.on = {core.first, kOpen};
    packet.tail = Edges::from(core.first, {});
    Trail head = packet.tail;
    packet.tail.heard = kOpen; // so that it does not count as first pulses
    edges_.follow(packet, head, std::min(reach().first, core.first));
    packet.tail.heard = core.first;
    packet.on.first = head.heard;
}

/// A newcomer takes over some of what the packets just before it were fitted to.
void Finder::settle_young(const Packet& newcomer)
{
    const auto is_young = [&](const Packet& packet) {
        return packet.is_open() && packet.on.length() > 0 && packet.on.first > position_ - kYouth;
    };
    const auto is_rival = [&](const Packet& packet) {
        return &packet != &newcomer && packet.is_open() &&
               packet.on.first > newcomer.on.first - 2 * kStep;
    };
    const int rounds =
        std::any_of(traffic_.packets.begin(), traffic_.packets.end(), is_rival) ? 3 : 0;
    for (int round = 0; round < rounds; ++round)
        for (Packet& packet : traffic_.packets)
            if (is_young(packet)) {
                fit(packet, reach());
                locate(packet, reach().within({packet.on.first - kStep, horizon_}));
            }
}

bool Finder::are_parallel(const Packet& a, const Packet& b) const
{
    const auto evidence = [&](const Packet& packet) {
        return traffic_.sinr_alone(packet) * packet.on.within(reach()).length() /
               (kSharing * traffic_.background.span());
    };
    const double chance =
        linear::chance_gain(a.column.size() - 1) / std::min(evidence(a), evidence(b));
    return traffic_.apart(a, b) < std::clamp(chance, kParallel, kRoughlyParallel);
}

/// A change of level is no new packet. If `packet` goes on from another, that one takes it over.
bool Finder::join(Packet& packet)
{
    for (Packet& elder : traffic_.packets) {
        if (&elder == &packet || elder.is_done || elder.owner != packet.owner ||
            elder.on.length() <= 0 || elder.on.first > packet.on.first + kStep ||
            !elder.on.widened(edges_.patience(elder, elder.tail)).meets(packet.on) ||
            !are_parallel(elder, packet))
            continue;
        const Time first = std::min(elder.on.first, packet.on.first);
        if (packet.tail.heard > elder.tail.heard || !elder.is_open())
            elder.tail = Edges::from(std::max(packet.tail.heard, elder.tail.heard), elder.tail);
        const Stretch shared{packet.on.first, horizon_};
        elder.on = {first, std::max(elder.on.last, packet.on.last)};
        packet.on = {0, 0};
        fit(elder, reach().within(shared));
        return true;
    }
    return false;
}

double Finder::fit(Packet& packet) const
{
    // The samples beyond the position may hold a packet that is yet to be found.
    return fit(packet, reach().within({0, std::max(position_, packet.on.first + 2 * kStep)}));
}

double Finder::fit(Packet& packet, Stretch window) const
{
    const double gain = traffic_.fit(packet, window);
    const bool is_settled = packet.was_alone || packet.owner >= 0;
    packet.is_recalled = !is_settled && gain > 0 && senders_.recall(traffic_, packet, window);
    for (const Packet& owner : traffic_.packets)
        if (owner.number == packet.owner)
            traffic_.keep_novel_part(packet, owner);
    if (is_settled)
        return gain;
    const auto is_over = [&](const Packet& other) {
        return &other != &packet && other.owner != packet.number &&
               window.within(packet.on).within(other.on).length() >= kEnoughAlone;
    };
    // Under more packets than that, the gaps of each are full.
    if (std::count_if(traffic_.packets.begin(), traffic_.packets.end(), is_over) >
        traffic_.history.antennas())
        return gain;
    for (const Packet& other : traffic_.packets)
        if (is_over(other))
            fit_in_gaps(traffic_, packet, other,
                        window.widened(kStep).within({origin_, window.last}));
    return gain;
}

void Finder::follow(Packet& packet)
{
    if (packet.tail.reached >= position_)
        return;
    if (edges_.follow(packet, packet.tail, position_)) {
        packet.on.last = packet.tail.heard;
        for (Packet& other : traffic_.packets)
            if (other.is_open() && other.on.first < position_)
                fit(other);
    } else if (position_ >= packet.next_fit) {
        packet.next_fit =
            position_ + std::min((kGrowth - 1) * (position_ - packet.on.first), kReach);
        const bool is_whole = packet.on.first >= reach().first;
        const double gain = fit(packet);
        listen(packet, packet.on.within({packet.tail.heard - kYouth, packet.tail.heard}));
        if (!(gain > linear::kSurprise) || traffic_.sinr_alone(packet) < kLeastSinr)
            packet.on.last = is_whole ? packet.on.first : packet.tail.heard;
        else if (!join(packet) && is_whole)
            part_twins(packet);
    }
}

} // namespace amlss::bursts
