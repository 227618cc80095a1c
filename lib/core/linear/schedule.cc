#include "core/linear/schedule.h"

#include "core/channels.h"
#include "core/kernels/beamform.h"

#include <algorithm>

namespace amlss::linear
{

Schedule::Schedule(int num_inputs, int num_ports)
    : num_inputs_(num_inputs), silence_(num_ports, num_inputs + 1), entries_{{0, silence_}},
      playing_(silence_.identities), inputs_(num_inputs)
{
}

void Schedule::post(uint64_t from, const Beams& beams)
{
    // The first entry stays, so that the past does not depend on how far rendering has come.
    while (entries_.size() > 1 && entries_.back().from >= from)
        spare_.splice(spare_.begin(), entries_, std::prev(entries_.end()));
    if (spare_.empty())
        spare_.push_back({0, silence_});
    entries_.splice(entries_.end(), spare_, spare_.begin());
    entries_.back().from = from;
    entries_.back().beams = beams;
}

void Schedule::post(uint64_t from, uint64_t leaving_at, const Beams& beams)
{
    if (from < leaving_at) {
        // What lies past `from` may be an earlier try at the same change.
        const auto earlier = std::find_if(entries_.rbegin(), entries_.rend(),
                                          [&](const Entry& entry) { return entry.from < from; });
        const Beams& before = earlier == entries_.rend() ? entries_.front().beams : earlier->beams;
        Beams overlap = beams;
        bool any_leaves = false, any_arrives = false;
        for (size_t port = 0; port < playing_.size(); ++port) {
            if (beams.identities[port] == before.identities[port])
                continue;
            if (beams.is_silent(port))
                overlap.copy_port(before, port);
            (beams.is_silent(port) ? any_leaves : any_arrives) = true;
        }
        // The sources that stay need their nulls for as long as the others are there.
        if (any_arrives || !any_leaves)
            post(from, overlap);
    }
    post(std::max(from, leaving_at), beams);
}

void Schedule::render(Inputs in, Outputs out, size_t count, uint64_t delay,
                      std::vector<Event>& events)
{
    for (size_t done = 0; done < count;) {
        while (entries_.size() > 1 && std::next(entries_.begin())->from < rendered_)
            spare_.splice(spare_.begin(), entries_, entries_.begin());
        auto next = std::next(entries_.begin());
        if (next != entries_.end() && next->from == rendered_)
            ++next;
        const Beams& beams = std::prev(next)->beams;
        for (int port = 0; port < int(playing_.size()); ++port) {
            const int identity = beams.identities[port];
            if (identity == playing_[port])
                continue;
            if (playing_[port] != Beams::kSilent)
                events.push_back({rendered_ + delay, port, false});
            if (identity != Beams::kSilent)
                events.push_back({rendered_ + delay, port, true});
            playing_[port] = identity;
        }
        size_t span = count - done;
        if (next != entries_.end())
            span = std::min<uint64_t>(span, next->from - rendered_);
        apply(beams, in, out, done, span);
        rendered_ += span;
        done += span;
    }
}

void Schedule::apply(const Beams& beams, Inputs in, Outputs out, size_t first, size_t count)
{
    const int ports = playing_.size();
    int used = ports;
    while (used > 0 && beams.is_silent(used - 1))
        std::fill_n(out[--used] + first, count, Sample());
    for (int input = 0; input < num_inputs_; ++input)
        inputs_[input] = in[input] + first;
    kernels::beamform(beams.weights.data(), inputs_.data(), num_inputs_,
                      advanced(out, used, first).data(), used, count);
}

} // namespace amlss::linear
