#include "core/band/pieces.h"

#include "core/runtime/pins.h"

namespace amlss::wideband
{

namespace
{
/// Two subbands that both hold a whole transmitter agree on its power to within this share.
constexpr double kWholeShare = 0.85;

/// No sidelobe or key click has more than this share of a transmitter's power, at one width from
/// it. From there on they fall at least with the square of the distance.
constexpr double kMostSpill = 0.05;

/// Against the noise on all antennas: too weak for even 32 of them.
constexpr double kFaintest = 0.01;

/// Spill that has grown this many times stronger may be a transmitter.
constexpr double kSameSpill = 4;

/// A sighting speaks for this many frames after it was last on the air.
constexpr int kRecentFrames = 4;

/// The share of a column that these explain together.
double share_in(const std::vector<Vector>& columns, Vector column)
{
    const double power = column.squaredNorm();
    std::vector<Vector> axes;
    for (Vector axis : columns) {
        for (const Vector& earlier : axes)
            axis -= earlier.dot(axis) * earlier;
        axis.normalize();
        column -= axis.dot(column) * axis;
        axes.push_back(axis);
    }
    return 1 - column.squaredNorm() / power;
}

/// A sighting, with its band in cycles per sample.
struct Placed {
    Sighting* sighting;
    const Subband* subband;
    double centre, width, power;
};

bool may_hold(const Placed& strong, const Placed& weak)
{
    // A wider subband hears only what the narrower ones have left it of their transmitters.
    const bool is_nested =
        2 * weak.subband->size() <= strong.subband->size() && !strong.sighting->is_cut &&
        2 * std::abs(std::remainder(strong.centre - weak.centre, 1.0)) < strong.width;
    if (!(weak.power < (is_nested ? 1 / kMostSpill : kWholeShare) * strong.power) ||
        strong.sighting->settled.band_sinr_db < 0 ||
        strong.sighting->last_frame + kRecentFrames < weak.sighting->last_frame)
        return false;
    const Subband& room = *strong.subband;
    const double low = room.frequency(0), above = weak.centre - low - std::floor(weak.centre - low);
    if (weak.subband != &room && low + above < room.frequency(room.size()))
        return true;
    const double widths = std::abs(std::remainder(strong.centre - weak.centre, 1.0)) / strong.width;
    const bool shares_channel = 2 * widths < 1 && weak.width < 2 * strong.width;
    return !shares_channel &&
           weak.power * std::max(widths * widths, 1.0) < kMostSpill * strong.power;
}

/// Transmitters that share a channel spill together. But any column lies mostly in a span that
/// leaves out only a direction or two.
bool is_explained(const Vector& column, const std::vector<Vector>& strong)
{
    if (2 * strong.size() < size_t(column.size()))
        return !strong.empty() && share_in(strong, column) > kSameColumn;
    return std::any_of(strong.begin(), strong.end(),
                       [&](const Vector& other) { return alikeness(other, column) > kSameColumn; });
}
} // namespace

void mark_pieces(const std::vector<Subband*>& subbands, double noise)
{
    std::vector<Placed> all;
    for (Subband* subband : subbands)
        for (auto& [source, sighting] : subband->sightings())
            all.push_back({&sighting, subband, subband->frequency(sighting.band.centre()),
                           subband->frequency(sighting.band.width()) - subband->frequency(0),
                           sighting.column.squaredNorm()});
    std::vector<Vector> columns;
    for (const Placed& weak : all) {
        bool& is_piece = weak.sighting->is_piece;
        is_piece =
            weak.sighting->is_cut || weak.power < kFaintest * noise * weak.sighting->band.width();
        for (auto strong = all.begin(); strong != all.end() && !is_piece;) {
            columns.clear();
            double loudest = 0;
            for (const Subband* room = strong->subband;
                 strong != all.end() && strong->subband == room; ++strong)
                if (may_hold(*strong, weak)) {
                    columns.push_back(strong->sighting->column);
                    loudest = std::max(loudest, strong->power);
                }
            is_piece = is_explained(weak.sighting->column, columns);
            if (is_piece && weak.power < kMostSpill * loudest)
                weak.sighting->spilled = weak.power;
        }
        // A narrow subband is slow to notice that the transmitter has stopped.
        is_piece |= weak.power < kSameSpill * weak.sighting->spilled;
    }
}

} // namespace amlss::wideband
