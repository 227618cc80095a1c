#include "core/runtime/schedule.h"

#include "core/channels.h"
#include "core/kernels/beamform.h"

#include <algorithm>
#include <cfloat>

namespace amlss::linear
{

Schedule::Schedule(const Layout& layout, int num_ports, bool has_rest)
    : num_inputs_(layout.inputs()), has_rest_(has_rest), silence_(num_ports, layout),
      entries_{{0, silence_}}, playing_(silence_.ids), inputs_(num_inputs_)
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

void Schedule::close(int port, uint64_t from)
{
    const int id = latest().ids[port];
    auto entry = std::prev(entries_.end());
    for (; entry != entries_.begin() && entry->from >= from; --entry)
        if (entry->beams.ids[port] == id)
            entry->beams.silence(port);
    const auto next = std::next(entry);
    if (entry->beams.ids[port] == id && (next == entries_.end() || next->from > from))
        entries_.insert(next, {from, entry->beams})->beams.silence(port);
}

void Schedule::render(Inputs in, Outputs out, size_t first, size_t count, uint64_t delay,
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
            const int id = beams.ids[port];
            if (id == playing_[port])
                continue;
            if (playing_[port] != Beams::kSilent)
                events.push_back({rendered_ + delay, port, false, playing_[port]});
            if (id != Beams::kSilent)
                events.push_back({rendered_ + delay, port, true, id});
            playing_[port] = id;
        }
        size_t span = count - done;
        if (next != entries_.end())
            span = std::min<uint64_t>(span, next->from - rendered_);
        apply(beams, in, done, out, first + done, span);
        rendered_ += span;
        done += span;
    }
}

void Schedule::apply(const Beams& beams, Inputs in, size_t in_at, Outputs out, size_t first,
                     size_t count)
{
    const int ports = playing_.size();
    int used = ports;
    while (used > 0 && beams.is_silent(used - 1))
        std::fill_n(out[--used] + first, count, Sample());
    for (int input = 0; input < num_inputs_; ++input)
        inputs_[input] = in[input] + in_at;
    kernels::beamform(beams.weights.data(), inputs_.data(), num_inputs_,
                      advanced(out, used, first).data(), used, count);
    if (Sample* const rest = has_rest_ ? out[ports] + first : nullptr) // at the inputs' own scale
        kernels::beamform(beams.of(ports).data(), inputs_.data(), num_inputs_, &rest, 1, count,
                          FLT_MAX);
}

} // namespace amlss::linear
