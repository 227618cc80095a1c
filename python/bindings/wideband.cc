#include "rows.h"

#include "core/engines/wideband.h"

#include <gnuradio/amlss/wideband_cc.h>

using amlss::wideband::Wideband;
using gr::amlss::wideband_cc;

namespace
{
std::unique_ptr<Wideband> make_engine(int num_antennas, int num_sources, int decimation,
                                      double sample_rate, double frequency, int lookahead,
                                      bool real)
{
    amlss::require(!real, "method 'wideband' takes complex samples: pass scipy.signal.hilbert(x)");
    auto engine = std::make_unique<Wideband>(num_antennas, num_sources, decimation, lookahead);
    engine->set_sample_rate(sample_rate);
    engine->set_frequency(frequency);
    return engine;
}

SampleArray process(Wideband& engine, const SampleArray& x)
{
    const auto in = rows_of(x, engine.num_antennas(), "antennas");
    const size_t count = x.shape(1), made = engine.outputs_for(count);
    SampleArray y({size_t(engine.num_sources()), made});
    std::vector<amlss::Sample*> out;
    for (int row = 0; row < engine.num_sources(); ++row)
        out.push_back(y.mutable_data() + row * made);
    {
        const py::gil_scoped_release release;
        engine.process(in.data(), out.data(), count);
    }
    engine.tunings().clear(); // only a block has tags
    return y;
}

std::vector<std::tuple<int, int64_t, double, int, SampleArray>> analyse(Wideband& engine,
                                                                        const SampleArray& x)
{
    const auto in = rows_of(x, engine.num_antennas(), "antennas");
    std::vector<amlss::wideband::Spectrum> spectra;
    {
        const py::gil_scoped_release release;
        spectra = engine.analyse(in.data(), x.shape(1));
    }
    engine.tunings().clear();
    std::vector<std::tuple<int, int64_t, double, int, SampleArray>> taken;
    for (const auto& [source, start, dial, first_bin, bins] : spectra)
        taken.emplace_back(source, start, dial, first_bin, SampleArray(bins.size(), bins.data()));
    return taken;
}
} // namespace

void bind_wideband(py::module_& module)
{
    const auto with_settings = [](auto&& define) {
        define("num_antennas"_a, "num_sources"_a, "decimation"_a = 1, "sample_rate"_a = 1.0,
               "frequency"_a = 0.0, "lookahead"_a = wideband_cc::default_lookahead);
    };
    block_class<wideband_cc> block(module, "wideband_cc", py::multiple_inheritance(),
                                   "Gives every transmitter in a band a port of its own.");
    with_settings([&](auto... settings) { block.def(py::init(&wideband_cc::make), settings...); });
    block.def("set_sample_rate", &wideband_cc::set_sample_rate, "hertz"_a, without_gil())
        .def("set_frequency", &wideband_cc::set_frequency, "hertz"_a, without_gil(),
             "Say what the radio is tuned to, if it sends no rx_freq tags.")
        .def("pin_frequency", &wideband_cc::pin_frequency, "port"_a, "hertz"_a, without_gil(),
             "Keep a port for the transmitter at a frequency; None takes the pin away.")
        .def("set_pinned_frequencies", &wideband_cc::set_pinned_frequencies, "hertz"_a,
             without_gil(), "Pin the first ports to these frequencies, and free the others.")
        .def("pin_column", &wideband_cc::pin_column, "port"_a, "column"_a, without_gil(),
             "Keep a port for the transmitter with a mixing column; [] takes the pin away.")
        .def("frequencies", &wideband_cc::frequencies, without_gil(), "Each port's, in hertz.")
        .def("widths", &wideband_cc::widths, without_gil(), "Each port's, in hertz.");

    py::class_<Wideband, amlss::Engine>(module, "_WidebandEngine")
        .def("process", process)
        .def("analyse", analyse)
        .def("frame_size", &Wideband::frame_size)
        .def("set_frequency", &Wideband::set_frequency)
        .def("finish", &Wideband::finish);
    with_settings([&](auto... settings) {
        module.def("_wideband_engine", make_engine, settings..., "real"_a = false);
    });
}
