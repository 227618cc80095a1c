#pragma once

#include "core/runtime/roster.h"
#include "core/runtime/schedule.h"
#include "core/samples/history.h"
#include "core/search/search.h"
#include "core/track/sentry.h"
#include "core/track/tracker.h"
#include "core/track/watchdog.h"

namespace amlss::linear
{

/// Decides which samples to learn from and how, and posts the resulting beams.
///
/// Frames feed the tracker all the time. After a change, ever longer windows are searched: first
/// from the change, and then, while anything is in doubt, from when the doubt began. Every decision
/// falls on a sample that the stream alone determines.
class Learner
{
public:
    Learner(const Layout& layout, int num_ports, Schedule& schedule);

    /// The outputs lag by this much, so beams can be posted for samples already seen.
    void set_lookahead(size_t samples) { lookahead_ = samples; }

    /// Where decisions are noted; null for nowhere.
    void set_trace(std::vector<Decision>* trace) { trace_ = trace; }

    /// Takes in up to `count` samples, and returns how many. It stops after each decision.
    size_t observe(Inputs in, size_t count);

    /// Lets samples pass without learning.
    void skip(size_t count);

    /// Fits one scene to these samples, the only ones of the stream. If they are not one scene, it
    /// returns false instead, and they remain to be observed.
    bool fit_whole(Inputs in, size_t count);

    /// Uses the samples that wait for the next search, since no more will come.
    void finish();

    /// Whether a second pass may do better, by knowing from the start what came to light later.
    bool has_learned_late() const
    {
        return has_changed_ && !has_stepped_ && tracker_.doppler() * position_ < 0.02;
    }

    /// Goes back to the first sample, of which none was put out, and remembers the sources.
    void rewind();

    void reset();
    void retune();

    /// Uses these beams until a search takes over, whose sources then keep their ports.
    void load(Beams beams);

    void pin(int port, const Vector& column);

    /// With `also_absent`, a port reports its last source even if that is quiet or has left.
    void report(Status& status, bool also_absent) const;

private:
    /// Samples that are being collected for a search.
    struct Span {
        uint64_t start, due;
        uint64_t changed_at;    ///< What the search finds holds from here.
        bool is_urgent = false; ///< It is searched when due, even if short and in no doubt.
    };

    void restart();
    void on_frame();
    void on_change(uint64_t start, uint64_t changed_at);
    void search_recent();
    bool is_too_soon_to_name(const Scene& found, size_t length) const;
    bool may_be_in_unison(const Scene& found) const;
    void search_long(bool is_last);
    bool is_worth_searching(const Span& span, bool is_last) const;
    bool supersedes(const Scene& found, const Span& span) const;
    void take_long(Scene found, const Span& span, bool is_last);
    void plan_long(const Span& span, bool is_urgent);
    double coherence() const;
    void start_afresh();
    void listen_for_pulses(size_t length);
    std::optional<Scene> search(Inputs in, size_t length, bool is_last, bool is_survey);
    void commit(Scene found, size_t length, uint64_t from);
    bool only_confirms(const Scene& found, size_t length) const;
    bool is_in_the_way(int index) const;
    void let_quiet_sources_go();
    void welcome(int id);
    void post_sentry();
    void plan_frame(uint64_t from);
    void fill_beams();
    bool in_doubt() const;
    bool is_moving() const;
    bool has_soft_square() const;
    Claim claim(int index) const;
    size_t first_window() const;
    uint64_t reachable(uint64_t position) const;
    void note(const char* action);

    const Layout layout_;
    size_t lookahead_ = 0;
    Schedule& schedule_;
    History history_;
    Transforms transforms_;
    Meter meter_;
    Scene scene_;
    Search search_;
    Tracker tracker_;
    Roster roster_;
    Watchdog watchdog_;
    Sentry sentry_;
    Beams beams_;
    Vector weights_;
    Decision decision_;
    std::vector<Decision>* trace_ = nullptr;

    uint64_t position_ = 0, remembered_at_ = 0, changed_at_ = 0, left_at_ = 0, committed_at_ = 0;
    uint64_t fitted_for_ = 0;    // samples since a frame last failed
    uint64_t escapes_until_ = 0; // motion has outrun the tracker lately
    Span frame_{};
    std::optional<Span> recent_;
    Span long_{};       // may lie in the future
    uint64_t rest_ = 0; // between long searches
    bool has_scene_ = false, is_stale_ = false, alert_ = false, retuned_ = false, gave_up_ = false,
         has_changed_ = false, has_stepped_ = false;
    double known_noise_ = HUGE_VAL, known_noise_span_ = HUGE_VAL;
};

} // namespace amlss::linear
