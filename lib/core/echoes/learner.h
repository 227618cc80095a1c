#pragma once

#include "core/echoes/extraction.h"
#include "core/runtime/pins.h"
#include "core/runtime/schedule.h"
#include "core/samples/history.h"

namespace amlss::echoes
{

/// What linear::Learner is for one tap: it fits filters to the latest window, again and again.
///
/// The window grows while the filters hold. Where they do not, they get a slope, and the window is
/// as long as a slope can follow the channel.
class Learner
{
public:
    Learner(const Layout& layout, int num_ports, linear::Schedule& schedule);

    void set_lookahead(size_t samples) { lookahead_ = samples; }
    void set_trace(std::vector<Decision>* trace) { trace_ = trace; }

    /// Takes in up to `count` samples, and returns how many. It stops after each decision.
    size_t observe(Inputs in, size_t count);
    void skip(size_t count);

    /// Uses the samples that wait for the next fit, since no more will come.
    void finish();

    void reset();
    void retune();
    void load(linear::Beams beams);
    void pin(int port, const Vector& column);

    /// With `also_absent`, a port reports its last source even if that has left.
    void report(Status& status, bool also_absent) const;

private:
    struct Member {
        Source source;
        int port = -1;
        bool is_present = false, has_drifted = false;
        uint64_t last_heard = 0;
        double gain = 1;
        double unforeseen = 1; ///< The share of its last filter's output that the next disowned.
    };

    void begin_window();
    void fit();
    void remember_prefixes(const std::vector<Source>& found);
    bool admit(std::vector<Source> found);
    double continuity(const Source& source, const Member& member) const;
    double likeness(const Source& source, const Member& member) const;
    Member& member_for(const Source& source, const std::vector<Source>& found);
    void carry_on(Member& member, Source source);
    void hand_out_ports();
    void set_pace(size_t length);
    void post(uint64_t from);
    bool has_level_changed();

    const Layout layout_;
    const size_t first_window_, longest_window_;
    linear::Schedule& schedule_;
    linear::History history_;
    linear::Transforms transforms_;
    Stack stack_;
    std::vector<Member> members_;
    std::vector<linear::Prefix> prefixes_;
    std::vector<Pin> pins_;
    std::vector<int> bad_antennas_;
    std::vector<Decision>* trace_ = nullptr;
    Filter rest_;
    Vector dc_;
    double input_power_ = 0;
    size_t lookahead_ = 0, window_ = 0, hop_ = 0;
    uint64_t position_ = 0, began_ = 0, fitted_at_ = 0, due_ = 0;
    int next_id_ = 0;
    bool is_moving_ = false, is_retuned_ = false;
};

} // namespace amlss::echoes
