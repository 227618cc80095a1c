// The methods for more sources than antennas: their blocks and their engines.
#include "bindings.h"

#include "core/underdetermined/engines.h"

#include <gnuradio/amlss/joint_detector_cc.h>

using namespace amlss::underdetermined;
using namespace gr::amlss;

namespace
{
template <typename Block, typename... Settings>
void bind_block(py::module_& module, const char* name, const char* summary, Settings... settings)
{
    block_class<Block>(module, name, summary)
        .def(py::init(&Block::make), "num_antennas"_a, "num_sources"_a, settings...);
}
} // namespace

void bind_underdetermined(py::module_& module)
{
    bind_block<joint_detector_cc>(
        module, "joint_detector_cc",
        "Soft symbols of synchronous sources; `constellation` is a list of points.",
        "constellation"_a);
    module.def("_joint_engine", make_joint_engine, "num_antennas"_a, "num_sources"_a,
               "constellation"_a = std::vector<amlss::Sample>(), "real"_a);
}
