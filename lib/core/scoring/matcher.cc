#include "core/scoring/matcher.h"

#include "core/checks.h"
#include "core/scoring/assignment.h"

#include <cmath>

namespace amlss::scoring
{

namespace
{
constexpr double kHeld = 0.5;   // a port that loses less than this share can hold no other source
constexpr double kWorsened = 2; // a loss that grows by this factor may have a new cause
constexpr int64_t kLongestDelay = 1 << 21; // twice the separator's longest look-ahead

void follow(Track& track, int port, const Fit& fit)
{
    track.port = port;
    track.last = fit;
    const bool is_held = fit.loss.share() < kHeld;
    if (is_held) {
        track.counts.port_changes += track.held_port >= 0 && track.held_port != port;
        track.held_port = port;
        track.timing = fit.timing;
    }
    if (is_held || track.held_port < 0)
        track.counts.delay = fit.timing.at(fit.span.middle());
}
} // namespace

Score Track::score() const
{
    Score made = counts;
    made.port = held_port >= 0 ? held_port : port;
    made.sinr_db = loss.sinr_db();
    return made;
}

void Track::clear_totals()
{
    loss = {};
    counts = {-1, counts.delay};
}

Matcher::Matcher(const Options& options)
    : counter_(options), max_delay_(in_range("max_delay", options.max_delay, 0, kLongestDelay)),
      piece_(options.piece * options.samples_per_symbol)
{
}

int64_t Matcher::window(const std::vector<Track>& tracks) const
{
    int64_t longest = 0;
    for (const Track& track : tracks)
        longest = std::max(longest, piece(track));
    return Fitter::window(longest);
}

Matcher::Losses Matcher::score(const Signals& sent, const Signals& ports, Span span,
                               std::vector<Track>& tracks, Outputs resolved)
{
    std::vector<std::vector<Fit>> table;
    std::vector<std::vector<double>> worth(sent.size());
    Losses losses(sent.size());
    for (size_t source = 0; source < sent.size(); ++source)
        for (const Fit& fit : table.emplace_back(fits(sent[source], ports, span, tracks[source]))) {
            worth[source].push_back(fit.loss.information());
            losses[source].push_back(fit.loss);
        }

    const std::vector<int> assigned = best_assignment(worth);
    for (size_t source = 0; source < sent.size(); ++source) {
        Track& track = tracks[source];
        const int port = assigned[source];
        fitter_.set_piece(piece(track));
        if (port < 0)
            silence_.resize(span.size());
        const Fit fit = port < 0
                            ? fitter_.fit(sent[source], {silence_.data(), span}, span, {})
                            : settle(sent[source], ports[port], span, table[source][port].timing);
        tally(sent[source], fit, track, resolved ? resolved[source] : nullptr);
        if (fit.loss.sent > 0)
            follow(track, port, fit);
        if (fit.loss.share() >= kHeld) // a drift that nothing checks would lead the search astray
            for (Timing* timing : {&track.timing, &track.last.timing})
                *timing = {timing->at(span.first), 0, span.first};
    }
    return losses;
}

/// A source that is as clear as before on its port is not looked for on the others. Nor is it where
/// that port ends, since any wrong delay with more overlap would then look better.
std::vector<Fit> Matcher::fits(const Signal& sent, const Signals& ports, Span span,
                               const Track& track)
{
    const double power = energy(sent.at(span.first), span.size());
    std::vector<Fit> row(ports.size(), {track.last.timing, span, {power, power}});
    if (!(power > 0))
        return row;
    fitter_.set_piece(piece(track));
    if (track.port >= 0) {
        const Signal& port = ports[track.port];
        const bool ends = span.middle() + track.last.timing.at(span.middle()) > port.span.end;
        const double before = track.last.loss.share();
        if (ends || before < kHeld) {
            row[track.port] = fitter_.fit(sent, port, span, track.last.timing);
            if (ends || row[track.port].loss.share() < std::min(kHeld, kWorsened * before))
                return row;
        }
    }
    for (size_t port = 0; port < ports.size(); ++port)
        row[port] = search(sent, ports[port], span, track.timing);
    return row;
}

Fit Matcher::search(const Signal& sent, const Signal& port, Span span, const Timing& guess)
{
    Fit best = fitter_.fit(sent, port, span, guess);
    if (max_delay_ == 0)
        return best;
    const int64_t centre = std::llround(guess.at(span.first));
    const auto [plain, turning] = search_.peaks(sent, port, span, centre, max_delay_);
    const double by_chance = best.evidence() + fitter_.chance(span) + std::log(2 * max_delay_);
    const auto try_delay = [&](int64_t delay) {
        const Fit fit = fitter_.fit(sent, port, span, {double(delay)});
        if (fit.evidence() > std::max(by_chance, best.evidence()))
            best = fit;
    };
    if (plain != guess.delay)
        try_delay(plain);
    if (turning != guess.delay && turning != plain)
        try_delay(turning);
    return best;
}

Fit Matcher::settle(const Signal& sent, const Signal& port, Span span, const Timing& guess)
{
    return fitter_.fit(sent, port, span,
                       max_delay_ ? fitter_.refined(sent, port, span, guess) : guess);
}

/// `fit` is the fitter's last.
void Matcher::tally(const Signal& sent, const Fit& fit, Track& track, Sample* resolved)
{
    if (!fit.span.size())
        return;
    const Sample *const own = sent.at(fit.span.first), *const errors = fitter_.errors();
    track.loss += fit.loss;
    counter_.count(own, errors, fitter_.error_scale(), fit.span.size(), track.counts);
    for (int64_t time = 0; resolved && time < fit.span.size(); ++time)
        resolved[fit.span.first + time] =
            std::isfinite(std::norm(errors[time])) ? own[time] + errors[time] : 0;
}

} // namespace amlss::scoring
