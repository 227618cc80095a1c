#include "core/scoring/scorer.h"

#include "core/align/delay_kernels.h"
#include "core/checks.h"
#include "core/scoring/activity.h"

#include <cmath>

namespace amlss::scoring
{

namespace
{
constexpr int kMostStreams = 64;           // of each kind: as many as any separator has ports
constexpr int kShortestPiece = 4;          // a line would fit fewer symbols, whatever they are
constexpr int kUsualPiece = 128;           // symbols; a line absorbs 0.07 dB of an interferer
constexpr int kLongestPiece = 1 << 14;     // samples; a drift over its window stays in the margin
constexpr int64_t kReportInterval = 16384; // samples, as for a separator's status
constexpr int64_t kLongestLead = 1 << 20;  // samples; bounds the memory if an input runs free

Options completed(Options options)
{
    const int longest = kLongestPiece / std::max(options.samples_per_symbol, 1);
    if (options.piece)
        in_range("piece, unless it is 0,", options.piece, kShortestPiece, longest);
    else
        options.piece = std::min(kUsualPiece, longest);
    return options;
}

Score since(const Track& before, Track now)
{
    now.loss += {-before.loss.sent, -before.loss.lost};
    for (const auto count : {&Score::symbols, &Score::symbol_errors, &Score::bits,
                             &Score::bit_errors, &Score::port_changes})
        now.counts.*count -= before.counts.*count;
    return now.score();
}
} // namespace

Scorer::Scorer(int num_sources, int num_ports, const Options& options, int64_t skip)
    : sizes_pieces_(options.piece == 0), matcher_(completed(options)),
      tracks_(in_range("num_sources", num_sources, 1, kMostStreams)), reported_(tracks_),
      streams_(num_sources + in_range("num_ports", num_ports, 1, kMostStreams)),
      position_(in_range("skip", skip, 0, 0x1p60)), reported_at_(skip)
{
}

void Scorer::Stream::forget_before(int64_t time)
{
    const int64_t count = std::min(time, end()) - first;
    if (2 * count < int64_t(samples.size())) // so that each sample moves once at most
        return;
    samples.erase(samples.begin(), samples.begin() + count);
    first += count;
}

int64_t Scorer::delay(int source) const
{
    return std::llround(tracks_[source].timing.at(position_));
}

int64_t Scorer::sent_end() const
{
    int64_t end = INT64_MAX;
    for (int source = 0; source < num_sources(); ++source)
        end = std::min(end, streams_[source].end());
    return end;
}

int64_t Scorer::progress(int input) const
{
    // The sent signals are scored over the same spans, so the least delay counts for all.
    int64_t least = INT64_MAX;
    for (int source = 0; source < num_sources(); ++source)
        least = std::min(least, delay(source));
    return streams_[input].end() + (input < num_sources() ? least : 0);
}

/// What the next window may read, or those after it go back to. With a quarter of a window more,
/// the last of a stream is never short.
Span Scorer::needed(int input) const
{
    const Span own =
        Span{position_, position_ + matcher_.window(tracks_) * 5 / 4}.widened(Fitter::kMargin);
    if (input < num_sources())
        return own;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (int source = 0; source < num_sources(); ++source)
        least = std::min(least, delay(source)), most = std::max(most, delay(source));
    return {own.first + least - 2 * matcher_.max_delay(), own.end + most + matcher_.max_delay()};
}

int64_t Scorer::room(int input) const
{
    const int64_t ports_need = needed(num_sources()).end;
    return std::max<int64_t>(ports_need + kLongestLead - progress(input), 0);
}

bool Scorer::has_matched() const
{
    return std::any_of(tracks_.begin(), tracks_.end(),
                       [](const Track& track) { return track.held_port >= 0; });
}

void Scorer::push(int input, const Sample* samples, size_t count)
{
    Stream& stream = streams_[input];
    stream.forget_before(needed(input).first);
    stream.samples.resize(stream.samples.size() + count);
    copy_finite(samples, stream.samples.data() + stream.samples.size() - count, count);
}

/// Over a piece in which a narrow signal hardly changes, a line would turn any other into it.
void Scorer::size_pieces(std::vector<Track>& tracks) const
{
    const Span next = {position_, std::min(position_ + Fitter::window(1), sent_end())};
    for (int source = 0; sizes_pieces_ && source < num_sources(); ++source)
        if (const double time = symbol_time(streams_[source].signal(), next); time > 0)
            tracks[source].piece =
                std::min<int64_t>(kUsualPiece * std::lround(time), kLongestPiece);
}

bool Scorer::has_window()
{
    if (sized_at_ != position_ && sent_end() >= position_ + Fitter::window(1)) {
        size_pieces(tracks_);
        sized_at_ = position_;
    }
    for (int input = 0; input < num_inputs(); ++input)
        if (streams_[input].end() < needed(input).end)
            return false;
    return true;
}

void Scorer::score(Span span, std::vector<Track>& tracks)
{
    Matcher::Signals sent, ports;
    for (const Stream& stream : streams_)
        (sent.size() < tracks.size() ? sent : ports).push_back(stream.signal());
    matcher_.score(sent, ports, span, tracks);
}

std::vector<Scorer::Report> Scorer::advance()
{
    std::vector<Report> reports;
    while (has_window()) {
        const Span span = {position_, position_ + matcher_.window(tracks_)};
        score(span, tracks_);
        position_ = span.end;
        if (position_ - reported_at_ >= kReportInterval)
            reports.push_back(report());
    }
    return reports;
}

Scorer::Report Scorer::report()
{
    Report made = {position_, {}, {}};
    for (int source = 0; source < num_sources(); ++source) {
        made.totals.push_back(tracks_[source].score());
        made.recent.push_back(since(reported_[source], tracks_[source]));
    }
    reported_ = tracks_;
    reported_at_ = position_;
    return made;
}

std::vector<Score> Scorer::scores()
{
    int64_t end = sent_end();
    for (int port = num_sources(); port < num_inputs(); ++port)
        for (int source = 0; source < num_sources(); ++source)
            end = std::min(end, streams_[port].end() - std::min<int64_t>(delay(source), 0));
    std::vector<Track> tracks = tracks_;
    size_pieces(tracks);
    for (const Span span : cut({position_, end}, matcher_.window(tracks)))
        score(span, tracks);
    std::vector<Score> made;
    for (const Track& track : tracks)
        made.push_back(track.score());
    return made;
}

void Scorer::reset()
{
    for (Track& track : tracks_)
        track.clear_totals();
    reported_ = tracks_;
    reported_at_ = position_ = std::max(position_, sent_end());
}

} // namespace amlss::scoring
