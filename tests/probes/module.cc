#include "bindings.h"

void bind_separator_probes(py::module_& module);
void bind_underdetermined_probes(py::module_& module);

PYBIND11_MODULE(amlss_probes, module)
{
    py::module_::import("gnuradio.amlss");
    bind_separator_probes(module);
    bind_underdetermined_probes(module);
}
