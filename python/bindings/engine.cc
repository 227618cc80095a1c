// Engines on NumPy arrays.
#include "rows.h"

using amlss::Engine;
using amlss::Sample;
using amlss::Status;

namespace
{
template <void (Engine::*Process)(amlss::Inputs, amlss::Outputs, size_t)>
SampleArray run(Engine& engine, const SampleArray& x)
{
    return process_rows(x, engine.num_antennas(), "antennas", engine.num_sources(),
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

std::vector<std::tuple<uint64_t, int, bool>> take_events(Engine& engine)
{
    std::vector<std::tuple<uint64_t, int, bool>> taken;
    for (const amlss::Event& event : engine.events())
        taken.emplace_back(event.position, event.port, event.appeared);
    engine.events().clear();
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
        .def("status", &Engine::status)
        .def("take_events", take_events);
}
