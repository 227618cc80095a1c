// The finder's verdicts on packets that have grown up or ended.
#include "core/bursts/finder.h"
#include "core/bursts/seams.h"

namespace amlss::bursts
{

namespace
{
/// Edges closer than this leave too few samples to tell two columns apart.
constexpr Time kTogether = 16;
} // namespace

void Finder::part_twins(Packet& packet)
{
    for (Packet& other : traffic_.packets) {
        if (&other == &packet || other.is_done ||
            packet.on.within(other.on).within({0, position_}).length() < kStep)
            continue;
        const bool is_stronger = other.owner == packet.number ||
                                 (packet.owner != other.number &&
                                  traffic_.sinr_alone(packet) > traffic_.sinr_alone(other));
        Packet &stronger = is_stronger ? packet : other, &weaker = is_stronger ? other : packet;
        const bool is_owned = weaker.owner == stronger.number;
        if (stronger.owner >= 0 ||
            (!is_owned && (weaker.owner >= 0 || (packet.is_recalled && other.is_recalled))))
            continue;
        const double near = kTogether * packet.span;
        const bool are_twins =
            other.is_open() == packet.is_open() &&
            (std::abs(packet.on.first - other.on.first) < near ||
             (!packet.is_open() && std::abs(packet.on.last - other.on.last) < near));
        const bool is_inside = !weaker.is_open() && weaker.on.first > stronger.on.first - near &&
                               weaker.on.last < stronger.on.last + near;
        if (are_twins || is_inside || is_owned)
            part(stronger, weaker, are_twins);
    }
}

/// Unless they are twins, the weaker is only tested for an echo.
void Finder::part(Packet& stronger, Packet& weaker, bool are_twins)
{
    using Verdict = Twins::Verdict;
    const Stretch both{std::min(stronger.on.first, weaker.on.first),
                       std::min(std::max(stronger.on.last, weaker.on.last), position_)};
    const Stretch window = are_twins ? both : weaker.on.within(stronger.on).within(both);
    const Verdict verdict =
        twins_.part(stronger, weaker, window.within({0, window.first + kReach}), are_twins);
    const bool is_owned = weaker.owner == stronger.number;
    const bool is_shadow = verdict == Verdict::echo ||
                           (verdict == Verdict::mixed && !stronger.is_recalled &&
                            !weaker.is_recalled && traffic_.is_faint_beside(weaker, stronger));
    if (is_shadow) {
        weaker.is_echo = verdict == Verdict::echo;
        weaker.is_mixture = true;
        weaker.owner = stronger.number;
        stronger.is_parted = stronger.is_mixture = false;
        if (!is_owned) {
            stronger.on.first = are_twins ? both.first : stronger.on.first;
            fit(stronger, both);
            fit(weaker, both);
        }
        return;
    }
    weaker.owner = -1;
    weaker.is_echo = false;
    if (are_twins) {
        stronger.is_parted = weaker.is_parted = verdict != Verdict::mixed;
        stronger.is_mixture = weaker.is_mixture = verdict == Verdict::mixed;
    } else if (is_owned) {
        weaker.is_mixture = false;
        fit(stronger, both);
        fit(weaker, both);
        fit(stronger, both);
    }
    if (verdict != Verdict::turned)
        return;
    const bool is_open = stronger.is_open() || weaker.is_open();
    stronger.on = weaker.on = {both.first, is_open ? kOpen : both.last};
    stronger.next_fit = weaker.next_fit = std::max(stronger.next_fit, weaker.next_fit);
    for (Packet* twin : {&stronger, &weaker}) {
        if (is_open)
            locate(*twin, {both.first, position_});
        else {
            twin->on = edges_.likeliest(*twin, both);
            twin->tail = Edges::from(twin->on.last, twin->tail);
        }
    }
}

void Finder::cut(Packet& packet) const
{
    packet.on.last = packet.tail.plausible;
}

/// Fits a packet and the others that have ended under it again. Returns whether any met it.
bool Finder::settle_collision(Packet& packet)
{
    bool is_shared = false;
    for (Packet& other : traffic_.packets)
        if (&other != &packet && other.on.meets(packet.on)) {
            is_shared = true;
            if (!other.is_done && !other.is_open() && other.on.length() < kReach)
                fit(other, {origin_, position_});
        }
    if (is_shared) {
        fit(packet, {origin_, position_});
        packet.on = edges_.trimmed(packet);
    }
    return is_shared;
}

/// What follows a seam becomes a packet of its own.
void Finder::split(Packet& packet)
{
    while (const auto seam = find_seam(traffic_, edges_, packet)) {
        packet.spill = Packet().spill; // it came from the change
        Packet& later = traffic_.packets.emplace_back(packet);
        later.number = next_number_++;
        later.on.first = seam->last;
        packet.on.last = seam->first;
        packet.tail = Edges::from(seam->first, packet.tail);
        fit(later, later.on);
    }
}

/// The samples that a packet may fill, with the columns as they are known at last.
Stretch Finder::extent(Packet& packet, bool is_shared) const
{
    Trail head = Edges::from(packet.on.first, packet.tail), tail = packet.tail;
    const Stretch bounds =
        packet.on.widened(kReach / 2).within({traffic_.history.kept().first, position_});
    edges_.follow(packet, head, std::min(bounds.first, packet.on.first));
    if (is_shared) {
        tail = Edges::from(packet.on.last, packet.tail);
        edges_.follow(packet, tail, std::max(bounds.last, packet.on.last));
    }
    packet.on = {head.heard, std::max(tail.heard, packet.on.last)};
    Stretch filled{head.plausible, std::max(tail.plausible, packet.on.last)};
    // Where another packet adjoins it, the pulses next to the edge could be either's.
    for (const Packet& other : traffic_.packets) {
        const bool is_before = std::abs(other.on.last - packet.on.first) < kTogether;
        const bool is_after = std::abs(other.on.first - packet.on.last) < kTogether;
        if (&other != &packet)
            filled = {filled.first - is_before * kTogether, filled.last + is_after * kTogether};
    }
    return filled;
}

Stretch Finder::conclude(Packet& packet)
{
    part_twins(packet);
    if (packet.is_echo || packet.on.length() <= 0)
        return {0, 0};
    const bool is_shared = settle_collision(packet);
    split(packet);
    const double gain = fit(packet, {origin_, position_});
    const bool is_packet =
        packet.on.length() >= kStep && gain > needed_gain(packet.column.size()) *
                                                  std::max(packet.span, traffic_.background.span());
    return is_packet ? extent(packet, is_shared) : Stretch{0, 0};
}

} // namespace amlss::bursts
