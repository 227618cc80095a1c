#pragma once

#include "core/band/subband.h"
#include "core/band/survey.h"

#include <list>
#include <optional>

namespace amlss::wideband
{

/// A new subband starts this many frames before its first output, which then has no faded edge.
constexpr int kLeadIn = 2;

/// The subbands: opens one for each band that a survey finds, runs them, and closes those that no
/// transmitter needs.
class Plan
{
public:
    Plan(const Spectra& spectra, int lookahead);

    /// Takes the newest frame. It learns from the first `learned` share of its hop.
    void advance(const Dial& dial, double learned);

    /// The stream ends within the newest frame's hop, after this many samples since the restart.
    void end_after(int64_t samples) { last_samples_ = samples; }

    /// The subbands put out what they hold, and close. New ones begin with the spectra's oldest.
    /// Returns their epoch.
    uint64_t restart();

    /// Those in the output frame, from the narrowest subband up.
    std::vector<Subband::Voice> voices() const;

    /// Keeps a subband open, because one of its voices is a transmitter's.
    void mark_needed(const Subband* subband);

    std::vector<int> bad_antennas() const;

private:
    struct Entry {
        Subband subband;
        int64_t next_frame, closes_at;
        bool is_draining = false, has_served = false;
    };

    void survey(const Dial& dial);
    bool is_served(const Cells& band, const std::vector<Cells>& bands) const;
    void open(const Cells& band, const std::vector<Cells>& bands, const Dial& dial);
    Cells cells_for(const Cells& band) const;
    bool make_room(const Cells& cells);
    int64_t patience(const Subband& subband) const;

    const Spectra& spectra_;
    const int circle_;
    Bank bank_;
    Survey survey_;
    std::list<Entry> entries_; // the narrowest first
    std::optional<int64_t> last_samples_;
};

} // namespace amlss::wideband
