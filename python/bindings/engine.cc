// Engines on NumPy arrays.
#include "rows.h"

#include "core/pinnable.h"

using amlss::Engine;
using amlss::Sample;
using amlss::Status;

namespace
{
template <void (Engine::*Process)(amlss::Inputs, amlss::Outputs, size_t)>
SampleArray run(Engine& engine, const SampleArray& x)
{
    return process_rows(x, engine.num_antennas(), "antennas", engine.num_outputs(),
                        [&](amlss::Inputs in, amlss::Outputs out, size_t count) {
                            (engine.*Process)(in, out, count);
                        });
}

SampleArray to_array(const amlss::Rows& rows)
{
    SampleArray array({rows.size(), rows.empty() ? 0 : rows[0].size()});
    Sample* next = array.mutable_data();
    for (const auto& row : rows)
        next = std::copy(row.begin(), row.end(), next);
    return array;
}

template <typename Item>
py::array_t<Item> to_array(const std::vector<Item>& items)
{
    py::array_t<Item> array(items.size());
    std::copy(items.begin(), items.end(), array.mutable_data());
    return array;
}

template <auto Field>
auto as_array(const Status& status)
{
    return to_array(status.*Field);
}

py::array_t<float> bands_array(const Status& status)
{
    py::array_t<float> array({status.bands.size(), size_t(2)});
    for (size_t port = 0; port < status.bands.size(); ++port) {
        array.mutable_at(port, 0) = status.bands[port].centre;
        array.mutable_at(port, 1) = status.bands[port].width;
    }
    return array;
}

std::vector<std::tuple<uint64_t, int, bool, int>> take_events(Engine& engine)
{
    std::vector<std::tuple<uint64_t, int, bool, int>> taken;
    for (const amlss::Event& event : engine.events())
        taken.emplace_back(event.position, event.port, event.appeared, event.source);
    engine.events().clear();
    return taken;
}

using Candidates = std::vector<std::tuple<std::string, int, double>>;
auto take_decisions(Engine& engine)
{
    std::vector<std::tuple<uint64_t, std::string, uint64_t, Candidates, int, int, double>> taken;
    for (const amlss::Decision& step : engine.decisions()) {
        Candidates candidates;
        for (const auto& [name, columns, likelihood] : step.candidates)
            candidates.emplace_back(name, columns, likelihood);
        taken.emplace_back(step.position, step.action, step.samples, candidates, step.sources,
                           step.decimation, step.doppler);
    }
    engine.decisions().clear();
    return taken;
}
} // namespace

void bind_engine(py::module_& module)
{
    py::class_<Status>(module, "Status", "What a separator knows about the scene.")
        .def_property_readonly("active", as_array<&Status::active>)
        .def_property_readonly("locked", as_array<&Status::locked>)
        .def_property_readonly("sinr_db", as_array<&Status::sinr_db>)
        .def_property_readonly("mixing", as_array<&Status::mixing>)
        .def_property_readonly("demixing", as_array<&Status::demixing>)
        .def_readonly("state", &Status::state)
        .def_property_readonly("bands", bands_array)
        .def_property_readonly("band_sinr_db", as_array<&Status::band_sinr_db>)
        .def_property_readonly("source_ids", as_array<&Status::source_ids>)
        .def_readonly("bad_antennas", &Status::bad_antennas)
        .def_readonly("model_fit", &Status::model_fit);

    py::class_<Engine>(module, "_Engine")
        .def("process", run<&Engine::process>)
        .def("process_record", run<&Engine::process_record>)
        .def("latency", &Engine::latency)
        .def("reset", &Engine::reset)
        .def("reacquire", &Engine::reacquire)
        .def("set_frozen", &Engine::set_frozen)
        .def("frozen", &Engine::frozen)
        .def("set_demixing", &Engine::set_demixing)
        .def("pin_column",
             [](Engine& engine, int port, const std::vector<Sample>& column) {
                 amlss::pinnable(engine).pin_column(port, column);
             })
        .def("pin_frequency",
             [](Engine& engine, int port, std::optional<double> hertz) {
                 amlss::pinnable(engine).pin_frequency(port, hertz);
             })
        .def("status", &Engine::status)
        .def("set_tracing", &Engine::set_tracing)
        .def("take_decisions", take_decisions)
        .def("take_events", take_events);
}
