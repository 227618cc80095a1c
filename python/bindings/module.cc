#include "bindings.h"

#include <hwy/targets.h>

namespace
{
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
    py::module_::import("gnuradio.gr"); // registers the blocks' base classes
    bind_instruction_sets(module);
    bind_engine(module);
    bind_separator_block(module);
    bind_separator(module);
    bind_sample_rules(module);
    bind_channel(module);
    bind_aligner(module);
    bind_underdetermined(module);
}
