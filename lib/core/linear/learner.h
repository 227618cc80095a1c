#pragma once

#include "core/linear/roster.h"
#include "core/linear/schedule.h"
#include "core/linear/survey.h"
#include "core/linear/tracker.h"
#include "core/linear/watchdog.h"

namespace amlss::linear
{

/// Decides which samples to learn from and how, and posts the resulting beams.
///
/// It acquires a scene by searching ever longer windows from the moment of a change, then tracks
/// it. Every decision falls on a sample that the stream alone determines.
class Learner
{
public:
    Learner(const Layout& layout, int num_ports, Schedule& schedule);

    /// The outputs lag by this much, so beams can be posted for samples already seen.
    void set_lookahead(size_t samples) { lookahead_ = samples; }

    /// Takes in up to `count` samples, and returns how many. It stops after each decision.
    size_t observe(Inputs in, size_t count);

    /// Lets samples pass without learning.
    void skip(size_t count);

    /// Fits one scene to these samples, the only ones of the stream. If they end in another scene
    /// than they begin in, it returns false instead, and they remain to be observed.
    bool fit_whole(Inputs in, size_t count);

    /// Uses the samples that wait for the next search, since no more will come.
    void finish();

    void reset();
    void retune();

    /// Uses these beams until a search takes over, whose sources then keep their ports.
    void load(Beams beams);

    /// With `also_absent`, a port reports its last source even if that has left.
    void report(Status& status, bool also_absent) const;

private:
    enum class Task { acquire, track, check, survey };

    void on_alarm();
    void decide();
    void begin_acquisition(uint64_t changed_at, bool may_recall);
    void end_scene();
    void acquire();
    bool try_recall();
    void search_window();
    bool acquired() const;
    void begin_tracking(double count);
    void track();
    void wait_for_quiet_source();
    void survey();
    void plan(Task task, size_t length, size_t interval);
    void plan_tracking();
    void fill_beams(double time);
    uint64_t reachable(uint64_t position) const;
    void keep_unheard_ports();
    void arm();

    const Layout layout_;
    const size_t first_window_, longest_window_; // of an acquisition
    size_t lookahead_ = 0;
    Schedule& schedule_;
    Window window_;
    Meter meter_;
    Structure structure_;
    Scene scene_;
    Tracker tracker_;
    Roster roster_;
    SurveyClock surveys_;
    Watchdog watchdog_;
    Beams beams_;
    Vector predicted_;

    Task task_ = Task::acquire;
    uint64_t position_ = 0, window_start_ = 0, window_end_ = 0;
    uint64_t changed_at_ = 0, leaving_at_ = 0;
    std::optional<uint64_t> quiet_since_;

    size_t searched_length_ = 0;
    double settled_noise_ = 0;
    bool on_trial_ = false; // the scene was recalled, and no full frame has confirmed it
    bool has_scene_ = false, may_recall_ = false, retuned_ = false, loaded_ = false;
};

} // namespace amlss::linear
