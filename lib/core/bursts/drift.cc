#include "core/bursts/drift.h"

#include "core/bursts/envelope.h"
#include "core/bursts/sample_loops.h"

namespace amlss::bursts
{

namespace
{
/// Multipath turns a column by up to this squared sine at once.
constexpr double kMostTurn = 0.25;

/// What has moved is the packet's own signal, to this share, where it is not noise.
constexpr double kCoherence = 0.65;

/// With less than this share of that, it is only the level that has changed.
constexpr double kLeastMove = 0.33;

/// A second packet that was as coherent as that would raise the log of the level by more.
constexpr double kMostRise = 0.5;

/// The level is compared with that of so many samples before.
constexpr Time kBefore = 8 * kStep;

/// With no such samples, what adds more than this share of power may be a twin.
constexpr double kLeastTwin = 0.01;

/// The spill leaves room for the column to move on, but hides no packet within 10 dB.
constexpr double kRoom = 3, kMostSpill = 0.1;

bool is_copy(const Traffic& traffic, const Packet& elder, const Packet& novel, Stretch heard)
{
    const Stretch before = elder.on.within({heard.first - kBefore, heard.first});
    const auto [x, y, noise] = traffic.signals(elder, novel, heard);
    const Time length = heard.length();
    const double own = lagged_sum(x, x, 0, length).real(),
                 other = lagged_sum(y, y, 0, length).real();
    const double above_noise = other - noise * length;
    if (!(above_noise > kLeastMove * other &&
          std::norm(lagged_sum(y, x, 0, length)) > kCoherence * own * above_noise))
        return false;
    if (before.length() < kEnoughAlone)
        return traffic.sinr_alone(novel) < kLeastTwin * traffic.sinr_alone(elder);
    const double level = Level(x, length).value;
    return level < Level(traffic.signal(elder, before), before.length()).value + kMostRise;
}
} // namespace

bool absorb_drift(Traffic& traffic, const Packet& newcomer, Stretch heard)
{
    for (Packet& elder : traffic.packets) {
        const double turn = elder.is_open() && elder.owner < 0 ? traffic.apart(newcomer, elder) : 0;
        if (turn < kParallel || turn > kMostTurn)
            continue;
        Packet novel = newcomer;
        traffic.keep_novel_part(novel, elder);
        if (is_copy(traffic, elder, novel, heard)) {
            const double moved = traffic.sinr_alone(novel) / traffic.sinr_alone(elder);
            elder.spill = std::min(kRoom * std::max(moved, elder.spill), kMostSpill);
            return true;
        }
    }
    return false;
}

} // namespace amlss::bursts
