#include "core/bursts/seams.h"

#include "core/bursts/envelope.h"

namespace amlss::bursts
{

namespace
{
/// Each side of a seam is nearly as long as the shortest packet, or longer.
constexpr Time kShortestSide = 3 * kStep / 2;

/// So many samples on each side are compared, so that a slow fade is no change.
constexpr Time kCompared = 4 * kStep;

/// A seam lasts so many samples, and so many times the packet's usual pause.
constexpr double kShortestPause = 3, kUnusualRatio = 2.5;

/// A drifting column moves by less than this share of its spill between the two sides.
constexpr double kSpillInReach = 0.1;

bool is_unusual(Time pause, const Trail& trail)
{
    return pause >= kShortestPause &&
           pause * trail.pauses >= kUnusualRatio * (trail.paused - pause);
}

bool level_changes(const Traffic& traffic, const Packet& packet, Stretch before, Stretch after)
{
    const auto level = [&](Stretch side) {
        return Level(traffic.signal(packet, side), side.length());
    };
    return differ(level(before), level(after), packet.span);
}

bool column_changes(const Traffic& traffic, const Packet& packet, Stretch before, Stretch after)
{
    Packet earlier = packet, later = packet;
    if (!(traffic.fit(earlier, before) > 0 && traffic.fit(later, after) > 0))
        return false;
    const double chance = linear::chance_gain(1) * packet.span * (earlier.error + later.error);
    return traffic.apart(earlier, later) > kParallel + kSpillInReach * packet.spill + chance;
}

/// The samples in which the packet is `alone` are compared, if they are enough.
bool is_seam(const Traffic& traffic, const Packet& packet, Stretch pause, Stretch alone)
{
    const bool has_room =
        pause.first - alone.first >= kEnoughAlone && alone.last - pause.last >= kEnoughAlone;
    const Stretch around = pause.widened(kCompared).within(has_room ? alone : packet.on);
    const Stretch before{around.first, pause.first}, after{pause.last, around.last};
    return level_changes(traffic, packet, before, after) ||
           column_changes(traffic, packet, before, after);
}
} // namespace

std::optional<Stretch> find_seam(const Traffic& traffic, const Edges& edges, const Packet& packet)
{
    std::optional<Stretch> seam;
    traffic.for_pieces(packet.on, &packet, nullptr, [&](const Piece& piece) {
        const Stretch inner = piece.stretch.within(packet.on.widened(-kShortestSide));
        if (seam || piece.is_shared || inner.length() <= 0)
            return;
        const Stretch pause = edges.longest_pause_in(packet, inner);
        if (is_unusual(pause.length(), packet.tail) &&
            is_seam(traffic, packet, pause, piece.stretch))
            seam = pause;
    });
    return seam;
}

} // namespace amlss::bursts
