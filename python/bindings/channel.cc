#include "guarded.h"
#include "rows.h"

#include "core/channel/channel.h"

#include <gnuradio/amlss/ula_channel_cc.h>

namespace
{
using Controls = gr::amlss::channel_controls;

/// Keeps the samples that a source with a slow clock has not sent yet.
class QueuedChannel : public amlss::Channel
{
public:
    using Channel::Channel;

    /// `allocate(count)` gives the outputs.
    template <typename Allocate>
    void process_all(std::vector<const amlss::Sample*> in, size_t length, Allocate allocate)
    {
        std::vector<size_t> sizes(in.size(), length), taken(in.size());
        size_t count = SIZE_MAX;
        for (int source = 0; source < num_sources(); ++source) {
            if (auto& queue = unsent_[source]; !queue.empty()) {
                queue.insert(queue.end(), in[source], in[source] + length);
                in[source] = queue.data(), sizes[source] = queue.size();
            }
            count = std::min(count, yield(source, sizes[source]));
        }
        for (int source = 0; source < num_sources(); ++source)
            taken[source] = needed(source, count);
        process(in.data(), allocate(count).data(), count);
        for (int source = 0; source < num_sources(); ++source)
            unsent_[source] = std::vector(in[source] + taken[source], in[source] + sizes[source]);
    }

private:
    amlss::Rows unsent_ = amlss::Rows(num_sources());
};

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
        const auto in = rows_of(sources, core_.unlocked().num_sources(), "sources");
        SampleArray outputs;
        const auto allocate = [&](size_t count) {
            const py::gil_scoped_acquire acquire; // safe: nothing waits for the core with the GIL
            outputs =
                SampleArray({py::ssize_t(core_.unlocked().num_outputs()), py::ssize_t(count)});
            return rows_to_fill(outputs);
        };
        {
            const py::gil_scoped_release release;
            core_->process_all(in, sources.shape(1), allocate);
        }
        return outputs;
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
    Guarded<QueuedChannel> core_;
};

template <typename Class, typename Constructor>
void bind_controls(Class& bound, Constructor constructor)
{
    bound.def(std::move(constructor), "num_antennas"_a, "angles_deg"_a, "snr_db"_a = 20,
              "spacing"_a = 0.5, "seed"_a = 0, "positions"_a = amlss::Positions(),
              "oracle"_a = false);
    const auto method = [&](const char* name, auto function, const auto&... extras) {
        bound.def(name, function, without_gil(), extras...);
    };
    method("set_sample_rate", &Controls::set_sample_rate, "hertz"_a,
           "Rates are then per second and delays in seconds, not in samples. Call it first.");
    method("set_angles", &Controls::set_angles, "angles_deg"_a);
    method("set_snr_db", &Controls::set_snr_db, "snr_db"_a, "inf turns the noise off.");
    method("set_source_gains_db", &Controls::set_source_gains_db, "gains_db"_a,
           "-inf turns a source off.");
    method("set_angle_rates", &Controls::set_angle_rates, "degrees_per_sample"_a);
    method("set_carrier_offsets", &Controls::set_carrier_offsets, "cycles_per_sample"_a);
    method("set_echoes", &Controls::set_echoes, "echoes"_a,
           "Further paths, each (source, angle in degrees, delay, complex gain).");
    method("set_antenna_gains_db", &Controls::set_antenna_gains_db, "gains_db"_a,
           "They scale the noise too. -inf is a dead antenna.");
    method("set_antenna_phases_deg", &Controls::set_antenna_phases_deg, "phases_deg"_a);
    method("set_antenna_delays", &Controls::set_antenna_delays, "samples"_a);
    method("set_dc_offsets", &Controls::set_dc_offsets, "offsets"_a);
    method("set_impulse_rate", &Controls::set_impulse_rate, "per_sample"_a);
    method("set_impulse_power_db", &Controls::set_impulse_power_db, "power_db"_a);
    const Controls::values none;
    method("set_fading", &Controls::set_fading, "dopplers"_a, "k_factors"_a = none,
           "spreads_deg"_a = none,
           "By default Rayleigh, and independent between antennas. No dopplers end it.");
    method("set_delay_profiles", &Controls::set_delay_profiles, "names"_a,
           "flat, EPA, EVA or ETU. They need a sample rate.");
    method("set_clock_offsets_ppm", &Controls::set_clock_offsets_ppm, "ppm"_a);
    method("set_iq_imbalance", &Controls::set_iq_imbalance, "gains_db"_a, "phases_deg"_a = none);
    method("set_adc", &Controls::set_adc, "full_scales"_a, "bits"_a = none,
           "Clip I and Q and, with bits, quantise them.");
    method("angles", &Controls::angles, "Where the sources are now, in degrees.");
    method("snr_db", &Controls::snr_db);
    method("mixing", &Controls::mixing, "Antennas x sources: the direct paths' true gains now.");
    method("latency", &Controls::latency,
           "Samples that fractional delays and clocks add to every delay.");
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
    bind_controls(
        channel,
        py::init<int, std::vector<double>, double, double, int64_t, amlss::Positions, bool>());
    channel
        .def("process", &ArrayChannel::process, "sources"_a,
             "The next (sources, samples) in; (antennas, samples) out, and any oracle's rows.")
        .def("skip", &ArrayChannel::skip, "samples"_a, without_gil(),
             "Move the carriers, the sources and the fading on, as that many samples would.");
}
