#include "core/linear/schedule.h"

#include "core/channels.h"
#include "core/kernels/beamform.h"

#include <algorithm>

namespace amlss::linear
{

Schedule::Schedule(int num_inputs, int num_ports)
    : num_inputs_(num_inputs), silence_{std::vector<Sample>(num_ports * (num_inputs + 1)),
                                        std::vector<int>(num_ports, Beams::kSilent)},
      entries_{{0, silence_}}, playing_(silence_.identities), inputs_(num_inputs)
{
}

void Schedule::post(uint64_t from, const Beams& beams)
{
    while (!entries_.empty() && entries_.back().from >= from)
        spare_.splice(spare_.begin(), entries_, std::prev(entries_.end()));
    if (spare_.empty())
        spare_.emplace_back();
    entries_.splice(entries_.end(), spare_, spare_.begin());
    entries_.back().from = from;
    entries_.back().beams = beams;
}

void Schedule::post(uint64_t from, uint64_t leaving_at, const Beams& beams)
{
    if (from < leaving_at) {
        const auto in_force = std::find_if(entries_.rbegin(), entries_.rend(),
                                           [&](const Entry& entry) { return entry.from <= from; });
        // Entries from `from` on were posted by the same acquisition, and kept these ports too.
        const Beams& old = in_force->beams;
        const Beams& before = std::next(in_force) != entries_.rend() && in_force->from == from
                                  ? std::next(in_force)->beams
                                  : old;
        Beams overlap = beams;

        for (size_t port = 0; port < playing_.size(); ++port)
            if (beams.identities[port] == Beams::kSilent)
                overlap.copy_port(before, port);
        post(from, overlap);
    }
    post(std::max(from, leaving_at), beams);
}

void Schedule::render(Inputs in, Outputs out, size_t count, uint64_t delay,
                      std::vector<Event>& events)
{
    for (size_t done = 0; done < count;) {
        while (entries_.size() > 1 && std::next(entries_.begin())->from <= rendered_)
            spare_.splice(spare_.begin(), entries_, entries_.begin());
        const Beams& beams = entries_.front().beams;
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
        if (entries_.size() > 1)
            span = std::min<uint64_t>(span, std::next(entries_.begin())->from - rendered_);
        apply(beams, in, out, done, span);
        rendered_ += span;
        done += span;
    }
}

void Schedule::apply(const Beams& beams, Inputs in, Outputs out, size_t first, size_t count)
{
    const int ports = playing_.size();
    int used = ports;
    while (used > 0 && beams.identities[used - 1] == Beams::kSilent)
        std::fill_n(out[--used] + first, count, Sample());
    for (int input = 0; input < num_inputs_; ++input)
        inputs_[input] = in[input] + first;
    kernels::beamform(beams.weights.data(), inputs_.data(), num_inputs_,
                      advanced(out, used, first).data(), used, count);
}

} // namespace amlss::linear
