// Engines on NumPy arrays.
#include "bindings.h"

#include "core/checks.h"

using amlss::Engine;
using amlss::Sample;
using amlss::Status;

namespace
{
template <void (Engine::*Process)(amlss::Inputs, amlss::Outputs, size_t)>
SampleArray run(Engine& engine, const SampleArray& x)
{
    amlss::require(x.ndim() == 2 && x.shape(0) == engine.num_antennas(), "x must have the shape (",
                   engine.num_antennas(), " antennas, samples)");
    const py::ssize_t count = x.shape(1);
    SampleArray y({py::ssize_t(engine.num_sources()), count});
    std::array<const Sample*, amlss::kMaxAntennas> in;
    std::array<Sample*, amlss::kMaxAntennas> out;
    for (int antenna = 0; antenna < engine.num_antennas(); ++antenna)
        in[antenna] = x.data() + antenna * count;
    for (int port = 0; port < engine.num_sources(); ++port)
        out[port] = y.mutable_data() + port * count;
    {
        const py::gil_scoped_release release;
        (engine.*Process)(in.data(), out.data(), count);
    }
    return y;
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
