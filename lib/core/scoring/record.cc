#include "core/scoring/record.h"

#include "core/scoring/assignment.h"

namespace amlss::scoring
{

namespace
{
Score score_on_one_port(Matcher& matcher, const Signal& sent, const Matcher::Signals& port,
                        Outputs resolved)
{
    if (resolved)
        std::fill_n(*resolved, sent.span.size(), Sample());
    std::vector<Track> track(1);
    for (const Span span : cut(sent.span, matcher.window(track)))
        matcher.score({sent}, port, span, track, resolved);
    return track[0].score();
}
} // namespace

std::vector<Score> score_record(const Matcher::Signals& sent, const Matcher::Signals& ports,
                                Options options, Outputs resolved)
{
    const Span whole = sent[0].span;
    const int64_t longest = std::max(whole.size(), ports.empty() ? 0 : ports[0].span.size());
    options.max_delay =
        std::min(options.max_delay, longest - whole.size() / 2); // half must overlap
    if (options.piece >= whole.size())
        options.piece = 0;
    Matcher matcher(options);

    std::vector<Track> tracks(sent.size());
    std::vector<std::vector<int>> visited(sent.size());
    std::vector<std::vector<double>> worth(sent.size(), std::vector<double>(ports.size()));
    Matcher::Losses totals(sent.size(), std::vector<Loss>(ports.size()));
    for (const Span span : cut(whole, matcher.window(tracks))) {
        const Matcher::Losses losses = matcher.score(sent, ports, span, tracks, resolved);
        for (size_t source = 0; source < sent.size(); ++source) {
            visited[source].push_back(tracks[source].port);
            for (size_t port = 0; port < ports.size(); ++port) {
                totals[source][port] += losses[source][port];
                worth[source][port] = totals[source][port].information();
            }
        }
    }

    std::vector<Score> scores;
    for (const int port : best_assignment(worth)) {
        const size_t source = scores.size();
        Score& score = scores.emplace_back(tracks[source].score());
        if (visited[source] != std::vector<int>(visited[source].size(), port))
            score = score_on_one_port(matcher, sent[source],
                                      port < 0 ? Matcher::Signals() : Matcher::Signals{ports[port]},
                                      resolved ? resolved + source : nullptr);
        score.port = port;
        score.port_changes = tracks[source].counts.port_changes;
    }
    return scores;
}

} // namespace amlss::scoring
