// The model: each packet is a Gaussian signal on one column for one stretch, over the background.
#pragma once

#include "core/bursts/background.h"

#include <list>

namespace amlss::bursts
{

/// The end of a packet that is still on the air.
constexpr Time kOpen = INT64_MAX / 2;

/// So many samples without another packet fix a column better than all those with one.
constexpr Time kEnoughAlone = 16;

/// Two columns whose squared sine is below this are one, however well they are known.
constexpr double kParallel = 2e-3;

/// The progress of a search for a packet's start or end.
struct Trail {
    Time reached = 0;            ///< The edge of the samples searched.
    Time heard = 0;              ///< The likeliest edge of the packet so far.
    Time plausible = 0;          ///< The farthest edge that is nearly as likely.
    float deficit = 0;           ///< How much less likely an edge at `reached` is.
    Time pauses = 0, paused = 0; ///< The gaps between its pulses, and their samples.
};

struct Packet {
    int64_t number;
    Column column; ///< As a signal of unit power arrives.
    Stretch on;
    Trail tail;
    double span = 1;     ///< Its samples for each independent one.
    double error = 1;    ///< The expected squared sine of the error in its column.
    double spill = 1e-5; ///< No column is exact: this share of its power goes in every direction.
    Time next_fit = 0;   ///< When it has been on for long enough to be fitted again.
    bool is_carrier = false;  ///< Its latest samples have one frequency, as a keyed carrier has.
    bool was_alone = false;   ///< In its last fit, for long enough to fix its column.
    bool is_recalled = false; ///< Its column is a known sender's.
    bool is_parted = false;   ///< From a twin, which gave it a better column than a fit would.
    bool is_echo = false;     ///< It is its owner's signal: by another path, mirrored or distorted.
    bool is_mixture = false;  ///< With a twin, from which nothing has parted it.
    bool is_done = false;

    /// A stronger packet that came with this one, and from which nothing has parted it. That one
    /// is fitted and put out as if alone, which gives it the most power.
    int64_t owner = -1;

    bool is_open() const { return on.last == kOpen; }
};

/// The weights that pass a column unchanged with the least of all else, and its SINR after them.
struct Beam {
    Beam(const Square& precision, const Column& column)
        : weights(times(precision, column)), sinr(std::max(inner(weights, column).real(), 1e-12))
    {
        weights *= 1 / sinr;
    }

    Column weights;
    double sinr;
};

/// A stretch in which the same other packets are on the air.
struct Piece {
    Stretch stretch;
    const Square& precision; ///< Of those and the background.
    bool is_shared;
};

/// The packets of the recent past.
class Traffic
{
public:
    Traffic(const History& history, const Background& background)
        : history(history), background(background)
    {
    }

    /// Calls `visit(piece)` in order of time, for the packets other than `one` and `other`.
    template <typename Visit>
    void for_pieces(Stretch stretch, const Packet* one, const Packet* other, Visit&& visit) const
    {
        Square precision;
        while (stretch.length() > 0) {
            Stretch piece = stretch;
            for (const Packet& packet : packets)
                for (const Time edge : {packet.on.first, packet.on.last})
                    if (edge > piece.first && edge < piece.last && is_beside(packet, one, other))
                        piece.last = edge;
            const bool is_shared = precision_over(piece, one, other, precision);
            visit(Piece{piece, is_shared ? precision : background.precision(), is_shared});
            stretch.first = piece.last;
        }
    }

    /// The inverse of the mean covariance that the background and the packets other than `one` and
    /// `other` give a stretch. If no such packet is there, returns false and leaves it unset.
    bool precision_over(Stretch stretch, const Packet* one, const Packet* other,
                        Square& precision) const;

    /// Moves a packet's column towards the likeliest, given the others, on its samples in `window`.
    /// Returns the log-likelihood that the packet adds there.
    double fit(Packet& packet, Stretch window) const;

    /// The squared sine between two packets' columns, over the background.
    double apart(const Packet& a, const Packet& b) const;

    /// Whether a packet adds so little to another that it may be a flaw of the radio.
    bool is_faint_beside(const Packet& packet, const Packet& other) const;

    /// Takes from a packet's column all that lies along another's.
    void keep_novel_part(Packet& packet, const Packet& other) const
    {
        packet.column -=
            inner(Beam(background.precision(), other.column).weights, packet.column) * other.column;
    }

    double sinr_alone(const Packet& packet) const
    {
        return inner(packet.column, times(background.precision(), packet.column)).real();
    }

    /// The packet's own signal, with every other suppressed.
    kernels::Plane signal(const Packet& packet, Stretch stretch) const;

    struct Pair {
        kernels::Plane first, second;
        double second_noise; ///< The mean power of all else in the second.
    };

    /// The signals of two packets, each with the other nulled.
    Pair signals(const Packet& first, const Packet& second, Stretch stretch) const;

    /// Room for a signal. These three share it, so each result lasts until the next call.
    kernels::Plane scratch(Time length) const;

    const History& history;
    const Background& background;
    std::list<Packet> packets;

private:
    static bool is_beside(const Packet& packet, const Packet* one, const Packet* other)
    {
        return !one || (packet.number != one->number &&
                        (other ? packet.number != other->number : packet.owner != one->number));
    }

    mutable kernels::Planes scratch_;
};

} // namespace amlss::bursts
