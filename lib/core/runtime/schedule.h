#pragma once

#include "core/engine.h"
#include "core/runtime/beams.h"

#include <list>

namespace amlss::linear
{

/// Which beams hold from which input sample on, and the outputs that follow from that.
class Schedule
{
public:
    Schedule(const Layout& layout, int num_ports, bool has_rest);

    /// Beams with every port silent.
    const Beams& silence() const { return silence_; }

    /// The beams in force at the newest sample.
    const Beams& latest() const { return entries_.back().beams; }

    /// Replaces the plan from `from` on, which has not been put out yet.
    void post(uint64_t from, const Beams& beams);

    /// Silences one port from `from` on, and leaves the others as planned.
    void close(int port, uint64_t from);

    /// Puts out the next `count` samples from `first` in `out`, and an event, `delay` late, for
    /// each source that comes or goes.
    void render(Inputs in, Outputs out, size_t first, size_t count, uint64_t delay,
                std::vector<Event>& events);

private:
    struct Entry {
        uint64_t from;
        Beams beams;
    };

    void apply(const Beams& beams, Inputs in, size_t in_at, Outputs out, size_t first,
               size_t count);

    const int num_inputs_;
    const bool has_rest_;
    Beams silence_;
    std::list<Entry> entries_, spare_; // entries are reused, so that posting does not allocate
    std::vector<int> playing_;
    std::vector<const Sample*> inputs_;
    uint64_t rendered_ = 0;
};

} // namespace amlss::linear
