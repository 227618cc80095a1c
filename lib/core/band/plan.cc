#include "core/band/plan.h"

#include "core/band/pieces.h"

#include <utility>

namespace amlss::wideband
{

namespace
{
/// A subband has this share of its band to spare on each side, and at least this many cells, so
/// that its edges show the noise.
constexpr double kMargin = 0.15;
constexpr int kLeastMargin = 2;

/// A band that needs less than one in this many of a subband's cells gets its own, unless it is
/// alone there.
constexpr int kNarrower = 3;

/// A subband with no transmitter closes after this many of its own samples, and frames at least.
constexpr int kIdleSamples = 8192, kIdleFrames = 16;

/// All subbands together cover the band at most this often, which bounds the time and memory.
constexpr int kMostCover = 4;
constexpr size_t kMostSubbands = 256;
} // namespace

Plan::Plan(const Spectra& spectra, int lookahead)
    : spectra_(spectra), circle_(spectra.framing().cells()), bank_{spectra, lookahead},
      survey_(spectra)
{
}

uint64_t Plan::restart()
{
    for (Entry& entry : entries_)
        if (!std::exchange(entry.is_draining, true))
            entry.closes_at = spectra_.oldest() + bank_.lookahead + kLeadIn;
    last_samples_.reset();
    survey_.restart();
    return ++bank_.epoch;
}

void Plan::advance(const Dial& dial, double learned)
{
    const int64_t now = spectra_.newest();
    entries_.remove_if([&](const Entry& entry) {
        const bool closes = now > entry.closes_at && (learned > 0 || entry.is_draining);
        if (closes && entry.has_served && !entry.is_draining)
            survey_.forget(entry.subband.cells());
        return closes;
    });
    if (learned > 0 && now >= spectra_.oldest()) {
        survey_.watch();
        if (survey_.is_due() || (last_samples_ && survey_.is_requested({0, circle_})))
            survey(dial);
    }
    std::vector<Subband*> running;
    for (Entry& entry : entries_) {
        Subband& subband = entry.subband;
        if (entry.is_draining && now >= spectra_.oldest()) {
            subband.drain();
            continue;
        }
        const bool is_new = entry.next_frame < now;
        std::vector<const Subband*> nested;
        std::copy_if(running.begin(), running.end(), std::back_inserter(nested),
                     [&](const Subband* other) { return 2 * other->size() <= subband.size(); });
        for (; entry.next_frame <= now; ++entry.next_frame)
            subband.advance(entry.next_frame, nested,
                            entry.is_draining        ? 0
                            : entry.next_frame < now ? 1
                                                     : learned);
        if (subband.has_news() && !is_new)
            survey_.request(subband.cells());
        running.push_back(&subband);
    }
    mark_pieces(running, survey_.noise());
}

void Plan::survey(const Dial& dial)
{
    // A band is judged beside all else in its subband.
    for (const Entry& entry : entries_)
        if (!entry.is_draining && survey_.is_requested(entry.subband.cells()))
            survey_.request(entry.subband.cells());
    std::vector<Cells> bands = survey_.run(last_samples_);
    std::stable_sort(bands.begin(), bands.end(),
                     [](const Cells& a, const Cells& b) { return a.count > b.count; });
    for (const Cells& band : bands)
        if (!is_served(band, bands))
            open(band, bands, dial);
}

Cells Plan::cells_for(const Cells& band) const
{
    const int margin = std::max<int>(kLeastMargin, kMargin * band.count);
    const int count = fast_size(band.count + 2 * margin);
    if (count >= circle_)
        return {circle_ / 2, circle_};
    return {wrapped(band.first - (count - band.count) / 2, circle_), count};
}

bool Plan::is_served(const Cells& band, const std::vector<Cells>& bands) const
{
    const Cells needed = cells_for(band);
    return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
        const Cells& cells = entry.subband.cells();
        const auto is_apart = [&](const Cells& other) {
            return cells.meets(other, circle_) && !needed.contains(other, circle_);
        };
        return !entry.is_draining && cells.contains(band.widened(1), circle_) &&
               (cells.count <= kNarrower * needed.count ||
                std::none_of(bands.begin(), bands.end(), is_apart));
    });
}

void Plan::open(const Cells& band, const std::vector<Cells>& bands, const Dial& dial)
{
    const Cells cells = cells_for(band);
    // It replaces those that the band has outgrown, but not those of other bands under it, nor
    // one that still holds a whole transmitter: a click widens every band for a moment.
    entries_.remove_if([&](const Entry& entry) {
        const Cells& old = entry.subband.cells();
        const auto fits = [&](const Cells& other) { return old.contains(other, circle_); };
        return !entry.is_draining && !entry.subband.holds_a_transmitter() &&
               cells.contains(old.widened(-old.count / 4), circle_) && old.count <= cells.count &&
               (kNarrower * old.count >= cells.count ||
                std::none_of(bands.begin(), bands.end(), fits));
    });
    if (!make_room(cells))
        return;
    const auto place = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
        return entry.subband.cells().count >= cells.count;
    });
    const int64_t first =
        std::max(spectra_.oldest(), spectra_.newest() - bank_.lookahead - kLeadIn);
    Entry& entry = *entries_.insert(place, {Subband(bank_, cells, dial), first, 0});
    entry.closes_at = spectra_.newest() + patience(entry.subband);
}

/// Closes idle subbands, the longest idle first, until there is room for these cells.
bool Plan::make_room(const Cells& cells)
{
    const auto idle_since = [&](const Entry& entry) {
        return entry.is_draining ? INT64_MAX : entry.closes_at - patience(entry.subband);
    };
    for (;;) {
        int cover = cells.count;
        for (const Entry& entry : entries_)
            cover += entry.is_draining ? 0 : entry.subband.cells().count;
        if (cover <= kMostCover * circle_ && entries_.size() < kMostSubbands)
            return true;
        const auto idlest =
            std::min_element(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) {
                return idle_since(a) < idle_since(b);
            });
        if (idle_since(*idlest) >= spectra_.newest() - bank_.lookahead - 1)
            return false;
        if (idlest->has_served)
            survey_.forget(idlest->subband.cells());
        entries_.erase(idlest);
    }
}

int64_t Plan::patience(const Subband& subband) const
{
    return bank_.lookahead + std::max(kIdleFrames, kIdleSamples / subband.size());
}

void Plan::mark_needed(const Subband* subband)
{
    for (Entry& entry : entries_)
        if (&entry.subband == subband && !entry.is_draining)
            entry.closes_at = spectra_.newest() + patience(*subband), entry.has_served = true;
}

std::vector<Subband::Voice> Plan::voices() const
{
    std::vector<Subband::Voice> voices;
    for (const Entry& entry : entries_)
        entry.subband.list_voices(voices);
    std::stable_sort(voices.begin(), voices.end(), [](const auto& a, const auto& b) {
        return a.subband->epoch() < b.subband->epoch();
    });
    return voices;
}

/// Those that most subbands with a source call bad.
std::vector<int> Plan::bad_antennas() const
{
    std::vector<int> votes(spectra_.num_antennas()), bad;
    int voters = 0;
    for (const Entry& entry : entries_)
        if (!entry.subband.sightings().empty()) {
            ++voters;
            for (const int antenna : entry.subband.bad_antennas())
                ++votes[antenna];
        }
    for (size_t antenna = 0; antenna < votes.size(); ++antenna)
        if (2 * votes[antenna] > voters)
            bad.push_back(antenna);
    return bad;
}

} // namespace amlss::wideband
