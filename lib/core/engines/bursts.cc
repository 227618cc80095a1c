#include "core/engines/bursts.h"

#include "core/bursts/describe.h"
#include "core/bursts/finder.h"
#include "core/channels.h"
#include "core/checks.h"
#include "core/denormals.h"

namespace amlss
{

using namespace bursts;

namespace
{
/// Samples taken in at a time. They stay in the cache.
constexpr size_t kPiece = 1024;

/// A burst waits for the packets that overlap it to end, or to go on alone for this long.
constexpr Time kPatience = 8 * kStep;

/// Idle samples are learned from so many at a time, once they are this old.
constexpr Time kIdleSamples = 4 * kStep, kIdleAge = 4 * kStep;

/// A burst's margins hold its ramps and filters' tails: so many samples, or this part of it.
constexpr Time kLeastMargin = 4, kMarginRatio = 128;
} // namespace

class BurstSeparator::Parts
{
public:
    Parts(int antennas, Time max_length, Time max_gap)
        : history(antennas), background_(antennas), senders(background_), max_length_(max_length),
          max_gap_(max_gap), traffic_(history, background_), finder_(traffic_, senders, max_gap)
    {
    }

    void take(Inputs in, size_t count)
    {
        history.append(in, count, needed());
        while (!is_acquired_ && history.kept().last - finder_.position() >= max_length_)
            acquire({finder_.position(), finder_.position() + max_length_});
        while (is_acquired_ && finder_.position() + 2 * kStep <= history.kept().last)
            step();
    }

    void finish()
    {
        const Time end = history.kept().last;
        if (!is_acquired_)
            acquire({finder_.position(), end});
        while (is_acquired_ && finder_.position() < end)
            step();
        for (Packet& packet : traffic_.packets)
            if (packet.is_open())
                finder_.cut(packet);
        for (Packet& packet : traffic_.packets)
            if (!packet.is_done)
                put_out(packet, packet.on.last == end);
        history.restart(end);
        restart(end);
    }

    /// The oldest sample that a later burst may hold: its start is traced back twice.
    Time needed() const
    {
        Time first = finder_.position();
        for (const Packet& packet : traffic_.packets)
            if (!packet.is_done)
                first = std::min(first, packet.on.first);
        return std::max(origin_, first - 2 * (Finder::kReach + max_length_ / kMarginRatio));
    }

    History history;
    Background background_;
    Senders senders;
    std::vector<Burst> bursts;

private:
    void restart(Time position)
    {
        finder_.restart(position);
        origin_ = cleaned_ = position;
        is_acquired_ = false;
    }

    void acquire(Stretch stretch)
    {
        is_acquired_ = background_.acquire(history, stretch, Column::Zero(history.antennas()));
        if (!is_acquired_)
            restart(stretch.last);
    }

    void step()
    {
        const Time end = history.kept().last, until = std::min(finder_.position() + kStep, end);
        for (; cleaned_ < std::min(until + kStep, end); cleaned_ += kStep)
            if (const Stretch next{cleaned_, std::min(cleaned_ + kStep, end)};
                !history.is_blank(next))
                history.subtract(background_.dc(), next);
        finder_.advance(until, std::min(cleaned_, end));
        for (Packet& packet : traffic_.packets)
            if (packet.is_open() && until - packet.on.first > max_length_ + 2 * kStep &&
                (packet.tail.heard - packet.on.first > max_length_ + kStep ||
                 until - packet.on.first > 2 * max_length_))
                truncate(packet);
            else if (is_ripe(packet))
                put_out(packet, false);
        if ((until - origin_) % kIdleSamples == 0) {
            learn_if_idle({until - kIdleAge - kIdleSamples, until - kIdleAge});
            forget_old_packets();
        }
    }

    bool is_ripe(const Packet& packet) const
    {
        const Time age = finder_.position() - packet.on.last;
        if (packet.is_done || age < 2 * kStep + max_gap_ + margin_of(packet.on))
            return false;
        return age >= kPatience ||
               std::none_of(traffic_.packets.begin(), traffic_.packets.end(), [&](auto& other) {
                   return other.is_open() && other.on.first < packet.on.last;
               });
    }

    static Time margin_of(Stretch on) { return std::max(kLeastMargin, on.length() / kMarginRatio); }

    void put_out(Packet& packet, bool is_cut)
    {
        const Stretch filled = finder_.conclude(packet);
        packet.is_done = true;
        if (filled.length() <= 0)
            return;
        const Stretch stretch =
            filled.widened(margin_of(packet.on)).within({history.kept().first, finder_.position()});
        bursts.push_back(describer_.describe(packet, stretch));
        bursts.back().truncated = is_cut || packet.on.first == origin_;
    }

    /// What outlasts a packet may be a new interferer, or a step in the gain.
    void truncate(Packet& packet)
    {
        finder_.cut(packet);
        put_out(packet, true);
        const Time now = finder_.position();
        background_.acquire(history, Stretch{now - max_length_, now}.within(packet.on),
                            background_.dc());
    }

    void learn_if_idle(Stretch stretch)
    {
        if (stretch.first >= origin_ &&
            std::none_of(traffic_.packets.begin(), traffic_.packets.end(),
                         [&](auto& packet) { return packet.on.widened(kStep / 2).meets(stretch); }))
            background_.add_idle(history, stretch);
    }

    void forget_old_packets()
    {
        Time first = std::min(finder_.position() - kIdleAge - kIdleSamples, finder_.unsuspected());
        for (const Packet& packet : traffic_.packets)
            if (!packet.is_done)
                first = std::min(first, packet.on.first);
        traffic_.packets.remove_if([&](const Packet& packet) {
            return packet.is_done && packet.on.last < first - kPatience;
        });
    }

    const Time max_length_, max_gap_;
    Traffic traffic_;
    Finder finder_;
    Describer describer_{traffic_, senders};
    Time origin_ = 0;  // of this stream
    Time cleaned_ = 0; // of DC
    bool is_acquired_ = false;
};

BurstSeparator::BurstSeparator(int num_antennas, int max_length, int max_gap)
{
    in_range("num_antennas", num_antennas, 1, kMaxAntennas);
    in_range("max_length", max_length, 1024, 1 << 20);
    in_range("max_gap", max_gap, 0, max_length / 4);
    parts_ = std::make_unique<Parts>(num_antennas, max_length, max_gap);
}

BurstSeparator::~BurstSeparator() = default;

int BurstSeparator::num_antennas() const
{
    return parts_->history.antennas();
}

void BurstSeparator::process(Inputs in, size_t count)
{
    const FlushDenormals flush;
    for (size_t done = 0; done < count; done += kPiece)
        parts_->take(advanced(in, num_antennas(), done).data(), std::min(count - done, kPiece));
}

void BurstSeparator::finish()
{
    const FlushDenormals flush;
    parts_->finish();
}

void BurstSeparator::reset()
{
    finish();
    parts_->senders.forget();
}

std::vector<Burst>& BurstSeparator::bursts()
{
    return parts_->bursts;
}

int64_t BurstSeparator::settled() const
{
    return parts_->needed();
}

} // namespace amlss
