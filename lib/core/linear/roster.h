#pragma once

#include "core/linear/scene.h"

#include <optional>
#include <utility>

namespace amlss::linear
{

/// Every source heard so far, present or not, and its port.
class Roster
{
public:
    /// Longer than the gaps in on-off keying, shorter than those between packets.
    static constexpr size_t kFirstHold = 1024;

    struct Member {
        int identity;
        int port = -1;
        bool present = false;
        bool was_present = false; ///< When the last scene ended.
        uint64_t last_present = 0;
        size_t hold;                   ///< Samples of silence after which it has left.
        std::optional<Source> settled; ///< As it was when its scene ended.
        std::optional<Source> fresh;   ///< As the present acquisition last found it.

        bool was_heard() const { return was_present && !settled->quiet; }
    };

    explicit Roster(int num_ports) : num_ports_(num_ports) {}

    /// Recognises newly found sources, whose columns are set. Gives each its identity and the
    /// phase that it had, and hands out the ports. `retuned` says that the phases are known to be
    /// new.
    void admit(Scene& scene, uint64_t time, bool retuned);

    /// Marks these sources, which have their identities, as the ones present.
    void take_attendance(const Sources& sources, uint64_t time);

    /// Keeps the sources, whose columns are set, for recognising them later.
    void settle(const Sources& sources);

    /// Keeps a port for a source that is not yet described, and returns its identity.
    int reserve_port(int port);

    /// Gives those sources their columns, by port.
    void describe_reserved(const Matrix& columns);

    void clear();

    const std::vector<Member>& members() const { return members_; }
    const Member& member(int identity) const;
    bool has_free_port() const;

private:
    Member& edit(int identity);
    Member& add_member();
    void look_for_retune(const Scene& scene);
    Vector settled_column(const Member& member) const;
    double match(const Subspace& subspace, const Source& source, const Member& member) const;
    void hand_out_ports(const Sources& sources);

    const int num_ports_;
    std::vector<Member> members_;
    unsigned next_identity_ = 0;
    bool retuned_ = false;
    Vector retune_; // the turn of each input since the settled columns were taken; empty for none
};

} // namespace amlss::linear
