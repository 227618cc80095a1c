// The methods for more sources than antennas: their blocks and their engines.
#include "bindings.h"

#include "core/checks.h"
#include "core/underdetermined/engines.h"

#include <gnuradio/amlss/constant_envelope_cc.h>
#include <gnuradio/amlss/joint_detector_cc.h>
#include <gnuradio/amlss/nonsparse_blk.h>
#include <gnuradio/amlss/spectral_blk.h>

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

using MixingArray = py::array_t<amlss::Complex, py::array::c_style | py::array::forcecast>;

std::unique_ptr<amlss::Engine> focuss_engine(int num_antennas, int num_sources,
                                             const std::optional<MixingArray>& mixing,
                                             std::optional<double> noise_variance, bool real)
{
    const auto axes = mixing ? mixing->ndim() : 0;
    amlss::require((axes == 2 || axes == 3) && mixing->shape(axes - 2) == num_antennas &&
                       mixing->shape(axes - 1) == num_sources,
                   "FOCUSS needs the true matrix: give mixing= of shape (", num_antennas, ", ",
                   num_sources, "), or one such matrix for each sample");
    return make_focuss_engine(num_antennas, num_sources,
                              {mixing->data(), mixing->data() + mixing->size()}, noise_variance,
                              real);
}
} // namespace

void bind_underdetermined(py::module_& module)
{
    module.def("_focuss_engine", focuss_engine, "num_antennas"_a, "num_sources"_a,
               "mixing"_a = py::none(), "noise_variance"_a = py::none(), "real"_a);
    module.def("_overcomplete_engine", make_overcomplete_engine, "num_antennas"_a, "num_sources"_a,
               "learning_rate"_a = 5e-4, "real"_a);

    bind_block<joint_detector_cc>(
        module, "joint_detector_cc",
        "Detects all sources' symbols jointly; `constellation` is a list of points.",
        "constellation"_a, "samples_per_symbol"_a = 1., "excess_bw"_a = 0.35);
    module.def("_joint_engine", make_joint_engine, "num_antennas"_a, "num_sources"_a,
               "constellation"_a = std::vector<amlss::Sample>(), "samples_per_symbol"_a = 1.,
               "excess_bw"_a = 0.35, "lookahead"_a = 0, "real"_a);

    const char* const spectral =
        "Separates signals that overlap only partly in time and frequency.";
    bind_block<spectral_cc>(module, "spectral_cc", spectral, "fft_size"_a = 512);
    bind_block<spectral_ff>(module, "spectral_ff", spectral, "fft_size"_a = 512);
    module.def("_spectral_engine", make_spectral_engine, "num_antennas"_a, "num_sources"_a,
               "fft_size"_a = 512, "real"_a);

    const char* const nonsparse = "Separates non-Gaussian signals, whose distributions it learns.";
    bind_block<nonsparse_cc>(module, "nonsparse_cc", nonsparse);
    bind_block<nonsparse_ff>(module, "nonsparse_ff", nonsparse);
    module.def("_nonsparse_engine", make_nonsparse_engine, "num_antennas"_a, "num_sources"_a,
               "real"_a);

    bind_block<constant_envelope_cc>(module, "constant_envelope_cc", "Separates FM, FSK and GMSK.");
    module.def("_constant_envelope_engine", make_constant_envelope_engine, "num_antennas"_a,
               "num_sources"_a, "real"_a);
}
