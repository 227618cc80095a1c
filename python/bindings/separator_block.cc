#include "bindings.h"

void bind_separator_block(py::module_& module)
{
    using Block = gr::amlss::separator_block;
    py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>(
        module, "separator_block", "What all separator blocks share.", py::multiple_inheritance())
        .def("reset", &Block::reset, without_gil(), "Forget all that was learned.")
        .def("set_frozen", &Block::set_frozen, "frozen"_a, without_gil(),
             "Stop or resume learning.")
        .def("frozen", &Block::frozen, without_gil())
        .def("set_demixing", &Block::set_demixing, "weights"_a, without_gil(),
             "Load weights in the form that demixing() returns.")
        .def("set_status_interval", &Block::set_status_interval, "samples"_a, without_gil())
        .def("latency", &Block::latency, without_gil(), "Samples by which the outputs lag.")
        .def("set_flush", &Block::set_flush, "flush"_a, kFlushHelp)
        .def("status", &Block::status, without_gil(), "All that the block knows, at one instant.")
        .def("mixing", &Block::mixing, without_gil(), "Antennas x ports.")
        .def("demixing", &Block::demixing, without_gil(), "Ports x (antennas * taps).")
        .def("sinr_db", &Block::sinr_db, without_gil(), "Each port's estimated SINR.")
        .def("locked", &Block::locked, without_gil(), "Each port's lock.");
}
