#include "core/engine.h"

#include "core/checks.h"
#include "core/denormals.h"
#include "core/in_step.h"

#include <algorithm>

namespace amlss
{

namespace
{
/// Of a whole band. The other methods refuse far fewer.
constexpr int kMostPorts = 64;
} // namespace

Engine::Engine(int num_antennas, int num_sources)
    : num_antennas_(in_range("num_antennas", num_antennas, 1, kMaxAntennas)),
      num_sources_(in_range("num_sources", num_sources, 1, kMostPorts))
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
    stream_in_step(*this, num_antennas_, num_sources_, in, out, count);
    for (Event& event : events_)
        event.position -= std::min<uint64_t>(event.position, latency());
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
    status.band_sinr_db = status.sinr_db;
    status.state.assign(num_sources_, "idle");
    status.bands.resize(num_sources_);
    status.source_ids.assign(num_sources_, -1);
    status.mixing.assign(num_antennas_, std::vector<Sample>(num_sources_));
    return status;
}

} // namespace amlss
