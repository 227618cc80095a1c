#include "bindings.h"

#include <hwy/targets.h>

namespace
{
/// Registers the blocks' base classes, or says why it cannot.
void import_gnuradio()
{
    try {
        py::module_::import("gnuradio.gr");
    } catch (py::error_already_set& error) {
        if (!error.matches(PyExc_ImportError))
            throw;
        throw py::import_error(
            "this Python cannot import gnuradio.gr (" + std::string(py::str(error.value())) +
            "). Use the Python that GNU Radio was built for, with the NumPy that came with it. "
            "On Debian, make a venv with `/usr/bin/python3 -m venv --system-site-packages` and "
            "install gr-amlss there.");
    }
    if (!py::detail::get_type_info(typeid(gr::sync_block)))
        throw py::import_error(
            "gr-amlss was built with another pybind11 or compiler than this GNU Radio, so they "
            "cannot share blocks (gr-amlss has " PYBIND11_INTERNALS_ID "). Build it again, in a "
            "new build folder, with the ones that come with GNU Radio: Debian's pybind11-dev and "
            "g++, or those of environment.yml. First remove any pybind11 that pip installed.");
}

void bind_instruction_sets(py::module_& module)
{
    module.def(
        "_instruction_sets",
        [] {
            std::map<std::string, int64_t> sets;
            for (const auto target : hwy::SupportedAndGeneratedTargets())
                sets[hwy::TargetName(target)] = target;
            return sets;
        },
        "The instruction sets that are built in and run here, by name.");
    module.def(
        "_use_instruction_set", [](int64_t target) { hwy::SetSupportedTargetsForTest(target); },
        "Forces one of _instruction_sets(); 0 restores the best.");
}
} // namespace

PYBIND11_MODULE(amlss_python, module)
{
    import_gnuradio();
    bind_instruction_sets(module);
    bind_engine(module);
    bind_separator_block(module);
    bind_separator(module);
    bind_wideband(module);
    bind_sample_rules(module);
    bind_channel(module);
    bind_scorer(module);
    bind_aligner(module);
    bind_bursts(module);
    bind_underdetermined(module);
}
