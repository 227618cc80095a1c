#include "bindings.h"

#include "core/engines/linear.h"

#include <gnuradio/amlss/separator_cc.h>

void bind_separator(py::module_& module)
{
    using gr::amlss::separator_cc;
    block_class<separator_cc>(module, "separator_cc", py::multiple_inheritance(),
                              "Separates co-channel transmitters blindly, with nothing to tune.")
        .def(py::init(&separator_cc::make), "num_antennas"_a, "num_sources"_a, "num_taps"_a = 1,
             "lookahead"_a = 0, "rest"_a = false)
        .def("pin_column", &separator_cc::pin_column, "port"_a, "column"_a, without_gil(),
             "Keep a port for the transmitter with a mixing column; [] takes the pin away.");
    module.def("_separator_engine", amlss::linear::make_separator, "num_antennas"_a,
               "num_sources"_a, "num_taps"_a = 1, "lookahead"_a = 0, "real"_a = false,
               "rest"_a = false);
}
