// Pairs sent signals with ports, and scores them, one window at a time.
#pragma once

#include "core/scoring/delay_search.h"
#include "core/scoring/fitter.h"
#include "core/scoring/symbols.h"

namespace amlss::scoring
{

/// What is known of one sent signal.
struct Track {
    int port = -1;      ///< In the last window in which it was sent.
    Fit last;           ///< On that port.
    int held_port = -1; ///< The last that it made up most of.
    Timing timing;      ///< On that one. Searches start here.
    int64_t piece = 0;  ///< In samples, if it has one of its own.
    Loss loss;
    Score counts;

    Score score() const;
    void clear_totals();
};

class Matcher
{
public:
    using Signals = std::vector<Signal>;
    using Losses = std::vector<std::vector<Loss>>; ///< Sources x ports.

    explicit Matcher(const Options& options);

    /// The samples to score at a time.
    int64_t window(const std::vector<Track>& tracks) const;
    int64_t max_delay() const { return max_delay_; }

    /// Adds the sent samples in `span` to the tracks. `resolved`, if given, gets each source's port
    /// at the source's own time, phase and scale. Returns what each port would have lost.
    Losses score(const Signals& sent, const Signals& ports, Span span, std::vector<Track>& tracks,
                 Outputs resolved = nullptr);

private:
    int64_t piece(const Track& track) const { return std::max(piece_, track.piece); }
    std::vector<Fit> fits(const Signal& sent, const Signals& ports, Span span, const Track& track);
    Fit search(const Signal& sent, const Signal& port, Span span, const Timing& guess);
    Fit settle(const Signal& sent, const Signal& port, Span span, const Timing& guess);
    void tally(const Signal& sent, const Fit& fit, Track& track, Sample* resolved);

    SymbolCounter counter_;
    const int64_t max_delay_, piece_;
    Fitter fitter_;
    DelaySearch search_;
    std::vector<Sample> silence_;
};

} // namespace amlss::scoring
