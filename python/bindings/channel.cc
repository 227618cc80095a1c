#include "guarded.h"
#include "rows.h"

#include "core/channel/channel.h"

#include <gnuradio/amlss/ula_channel_cc.h>

namespace
{
using Controls = gr::amlss::channel_controls;

/// The simulator for arrays.
class ArrayChannel : public Controls
{
public:
    template <typename... Arguments>
    explicit ArrayChannel(const Arguments&... arguments) : core_(arguments...)
    {
    }

    SampleArray process(const SampleArray& sources)
    {
        return process_rows(sources, core_.unlocked().num_sources(), "sources",
                            core_.unlocked().num_antennas(),
                            [&](auto... arguments) { core_->process(arguments...); });
    }
    void skip(uint64_t count) { core_->skip(count); }
    void change(const std::function<void(amlss::ChannelSettings&)>& edit) override
    {
        core_->change(edit);
    }
    amlss::ChannelSettings settings() const override { return core_->settings(); }
    amlss::Rows mixing() const override { return core_->mixing(); }
    int latency() const override { return core_->latency(); }

private:
    Guarded<amlss::Channel> core_;
};

template <typename Class, typename Constructor>
void bind_controls(Class& bound, Constructor constructor)
{
    bound.def(std::move(constructor), "num_antennas"_a, "angles_deg"_a, "snr_db"_a = 20,
              "spacing"_a = 0.5, "seed"_a = 0, "positions"_a = amlss::Positions());
    const auto method = [&](const char* name, auto function, const auto&... extras) {
        bound.def(name, function, without_gil(), extras...);
    };
    method("set_angles", &Controls::set_angles, "angles_deg"_a);
    method("set_snr_db", &Controls::set_snr_db, "snr_db"_a, "inf turns the noise off.");
    method("set_source_gains_db", &Controls::set_source_gains_db, "gains_db"_a,
           "-inf turns a source off.");
    method("set_angle_rates", &Controls::set_angle_rates, "degrees_per_sample"_a);
    method("set_carrier_offsets", &Controls::set_carrier_offsets, "cycles_per_sample"_a);
    method("set_echoes", &Controls::set_echoes, "echoes"_a,
           "Further paths, each (source, angle in degrees, delay in samples, complex gain).");
    method("set_antenna_gains_db", &Controls::set_antenna_gains_db, "gains_db"_a,
           "They scale the noise too. -inf is a dead antenna.");
    method("set_antenna_phases_deg", &Controls::set_antenna_phases_deg, "phases_deg"_a);
    method("set_antenna_delays", &Controls::set_antenna_delays, "samples"_a);
    method("set_dc_offsets", &Controls::set_dc_offsets, "offsets"_a);
    method("set_impulse_rate", &Controls::set_impulse_rate, "per_sample"_a);
    method("set_impulse_power_db", &Controls::set_impulse_power_db, "power_db"_a);
    method("angles", &Controls::angles, "Where the sources are now, in degrees.");
    method("snr_db", &Controls::snr_db);
    method("mixing", &Controls::mixing, "Antennas x sources: the direct paths' true gains now.");
    method("latency", &Controls::latency, "Samples that fractional delays add to every delay.");
}
} // namespace

void bind_channel(py::module_& module)
{
    using Block = gr::amlss::ula_channel_cc;
    block_class<Block, gr::sync_block> block(
        module, "ula_channel_cc",
        "Simulates an array: one input per angle, one output per antenna.",
        py::multiple_inheritance());
    bind_controls(block, py::init(&Block::make));
    block.def("set_flush", &Block::set_flush, "flush"_a, kFlushHelp);

    py::class_<ArrayChannel> channel(module, "Channel", "ula_channel_cc for arrays.");
    bind_controls(channel,
                  py::init<int, std::vector<double>, double, double, int64_t, amlss::Positions>());
    channel
        .def("process", &ArrayChannel::process, "sources"_a,
             "The next (sources, samples) in; (antennas, samples) out.")
        .def("skip", &ArrayChannel::skip, "samples"_a, without_gil(),
             "Move the carriers and the sources on, as that many samples would.");
}
