// Scores streams. The inputs are the sent signals, and then the ports.
#pragma once

#include "core/scoring/matcher.h"

namespace amlss::scoring
{

/// Not thread-safe. Its scores do not depend on how the streams are cut, or which one is ahead.
class Scorer
{
public:
    struct Report {
        int64_t position;
        std::vector<Score> totals, recent; ///< The recent are since the report before.
    };

    /// With the piece 0, each source gets one that suits its bandwidth.
    Scorer(int num_sources, int num_ports, const Options& options, int64_t skip);

    int num_inputs() const { return streams_.size(); }

    /// The time on the ports that an input has reached.
    int64_t progress(int input) const;
    /// How many more samples of an input it will hold while it waits for the others.
    int64_t room(int input) const;
    /// Whether any source has ever made up most of a port.
    bool has_matched() const;
    void push(int input, const Sample* samples, size_t count);

    /// Scores the windows that all inputs have passed.
    std::vector<Report> advance();

    /// With the samples that still wait for the end of their window.
    std::vector<Score> scores();

    void reset();

private:
    struct Stream {
        std::vector<Sample> samples;
        int64_t first = 0;

        int64_t end() const { return first + samples.size(); }
        Signal signal() const { return {samples.data(), {first, end()}}; }
        void forget_before(int64_t time);
    };

    int num_sources() const { return tracks_.size(); }
    int64_t delay(int source) const;
    int64_t sent_end() const;
    Span needed(int input) const;
    void size_pieces(std::vector<Track>& tracks) const;
    bool has_window();
    void score(Span span, std::vector<Track>& tracks);
    Report report();

    const bool sizes_pieces_;
    Matcher matcher_;
    std::vector<Track> tracks_, reported_;
    std::vector<Stream> streams_;
    int64_t position_, reported_at_, sized_at_ = -1;
};

} // namespace amlss::scoring
