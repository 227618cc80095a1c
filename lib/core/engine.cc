#include "core/engine.h"

#include "core/channels.h"
#include "core/checks.h"
#include "core/denormals.h"

#include <algorithm>

namespace amlss
{

Engine::Engine(int num_antennas, int num_sources)
    : num_antennas_(in_range("num_antennas", num_antennas, 1, kMaxAntennas)),
      num_sources_(in_range("num_sources", num_sources, 1, kMaxAntennas))
{
}

void Engine::process(Inputs in, Outputs out, size_t count)
{
    const FlushDenormals flush;
    separate(in, out, count);
    position_ += count;
}

void Engine::process_record(Inputs in, Outputs out, size_t count)
{
    const FlushDenormals flush;
    separate_record(in, out, count);
}

void Engine::separate_record(Inputs in, Outputs out, size_t count)
{
    prime(in, count);
    const size_t delay = latency(), head = std::min(delay, count);
    const Channels zeros(num_antennas_, delay), dropped(num_sources_, delay);
    process(in, dropped.data(), head);
    process(zeros.data(), dropped.data(), delay - head);
    process(advanced(in, num_antennas_, head).data(), out, count - head);
    process(zeros.data(), advanced(out, num_sources_, count - head).data(), head);
    for (Event& event : events_)
        event.position -= std::min<uint64_t>(event.position, delay);
}

void Engine::set_demixing(const Rows&)
{
    require(false, "this method is not linear, so it has no weights to load");
}

Status Engine::idle_status() const
{
    Status status;
    status.active = status.locked = std::vector<bool>(num_sources_);
    status.sinr_db.assign(num_sources_, Status::no_sinr_db);
    status.mixing.assign(num_antennas_, std::vector<Sample>(num_sources_));
    return status;
}

} // namespace amlss
