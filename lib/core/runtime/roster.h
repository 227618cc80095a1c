#pragma once

#include "core/lock.h"
#include "core/runtime/pins.h"
#include "core/samples/layout.h"
#include "core/scene/combiner.h"

namespace amlss::linear
{

/// A source has left after this many quiet samples, or four times its longest pause up to a limit.
constexpr uint64_t kFirstHold = 1024, kLongestHold = 1 << 20;

/// Every transmitter that was heard: its number, its port, and how long it pauses.
class Roster
{
public:
    struct Member {
        Remembered last;
        int port = -1;
        bool present = false; ///< It has a column in the scene.
        uint64_t last_heard = 0;
        std::optional<uint64_t> quiet_since;
        uint64_t hold = 0; ///< How long it may be quiet before it has left.

        Vector loaded; ///< Weights that stand for it, until a search finds its column.

        /// As they were when it left.
        Claim claim{};
        std::vector<Sample> weights;

        void remember(Source source, const Vector& column);
        /// It sent in the samples from `first` to `last`.
        void note_heard(uint64_t first, uint64_t last);
        int id() const { return last.source.id; }
    };

    Roster(const Layout& layout, int num_ports)
        : layout_(layout), num_ports_(num_ports), pins_(num_ports)
    {
    }

    const std::vector<Member>& members() const { return members_; }
    Member& member(int id);

    void clear() { members_.clear(); }

    /// Takes the members off the air and off their ports, or only those that have left.
    void dismiss(bool keeps_present);

    /// Gives a port to whichever source these weights turn out to hear. Returns its number.
    int reserve(int port, const Vector& weights);

    /// Gives a port to a source that sends only in pulses, if it is new and a port is unused.
    bool enrol(const Remembered& pulsed, uint64_t hold);

    /// Notes who is quiet in the samples from `first` to `last`.
    void take_attendance(const Scene& scene, uint64_t first, uint64_t last);

    /// Keeps the scene's columns, to know their sources by.
    void remember(const Scene& scene);

    struct Circumstances {
        uint64_t time;
        size_t samples; ///< Raw ones, that the scene was found in.
        bool retuned;   ///< A tag said so.
        double drift;   ///< The share of a column that motion may have changed since remember().
        bool
            is_moving; ///< A source that grew weak may have been in a fade, which turns its column.
        double old_noise; ///< In raw units.
        bool keeps_crop;  ///< The decimation is as it was, so spans and shares mean the same.
    };

    struct Change {
        bool retuned; ///< Every column changed alike.
        bool stepped; ///< That, or the noise changed its level, as after a gain step.
    };

    /// Names the sources of a new scene, with their old phases and gains, hands out the ports, and
    /// adds the members that are only quiet.
    Change admit(Scene& scene, const Circumstances& when);

    bool has_free_port() const;

    /// Keeps a port for the source with this column, or frees it.
    void pin(int port, const Vector& column, const Scene& scene);

private:
    Member& add_member();
    int unused_port() const;
    bool follow_retune(Scene& scene, const Combiner& combiner, const Circumstances& when);
    void match(Scene& scene, const Combiner& combiner, const Circumstances& when);
    void carry_on(Scene& scene, int i, const Combiner& combiner, const Circumstances& when,
                  const Change& change);
    void note_absences(const Scene& scene, uint64_t since);
    void add_quiet_members(Scene& scene, bool retuned);
    void hand_out_ports(const Scene& scene, bool retuned);

    const Layout layout_;
    const int num_ports_;
    std::vector<Pin> pins_;
    std::vector<Member> members_; // the most recently heard first
    int next_id_ = 0;
};

} // namespace amlss::linear
