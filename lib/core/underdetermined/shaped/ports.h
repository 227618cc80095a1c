// Which port carries which transmitter, and what may be claimed of it.
#pragma once

#include "core/lock.h"
#include "core/underdetermined/shaped/follower.h"

#include <optional>

namespace amlss::shaped
{

class Ports
{
public:
    Ports(int count, const Modulation& modulation) : modulation_(modulation), ports_(count) {}

    /// Forgets which transmitter each port carried.
    void forget();

    /// Gives a port to each transmitter that has none: its former one, if it is recognised.
    void seat(Scene& scene) const;

    /// Writes the frame that `follower` has just read, a column for each port.
    void fill(const Excerpt& frame, const Follower& follower, const Reading& reading, Samples& out);

    /// Makes the ports of `scene` the active ones, from the output sample `position` on.
    void activate(const Scene& scene, uint64_t position, std::vector<Event>& events);

    /// `scale` is that of the excerpts.
    void report(const Scene& scene, double scale, Status& status) const;

private:
    struct Port {
        bool active = false;
        std::optional<Transmitter> proven; ///< The last that it carried beyond doubt.
        int frames = 0;                    ///< Since it became active.
        double noise = 0;                  ///< Over the whole port, for a signal of unit power.
        double leak = 0;                   ///< From the others' uncertain symbols.
        double correlation = 0;            ///< Squared, between successive symbols.
    };

    double likeness(const Transmitter& transmitter, const Port& port) const;

    const Modulation& modulation_;
    std::vector<Port> ports_;
};

} // namespace amlss::shaped
