#include "bindings.h"

#include "core/rules/rule_engine.h"

#include <gnuradio/amlss/amlss_cc.h>
#include <gnuradio/amlss/easi_cc.h>
#include <gnuradio/amlss/natural_gradient_cc.h>

using amlss::Rule;
using gr::amlss::sample_rule_block;

namespace
{
std::unique_ptr<amlss::Engine> amlss_engine(int antennas, int sources, double rate,
                                            const amlss::Rows& mixing, bool track_subspace,
                                            const std::string& score, bool real)
{
    return amlss::make_rule_engine(amlss::amlss_rule(track_subspace), antennas, sources, real, rate,
                                   mixing, score);
}

template <Rule Kind>
std::unique_ptr<amlss::Engine> baseline_engine(int antennas, int sources, double rate,
                                               const amlss::Rows& mixing, const std::string& score,
                                               bool real)
{
    return amlss::make_rule_engine(Kind, antennas, sources, real, rate, mixing, score);
}

/// Binds the block NAME_cc and the factory _NAME_engine.
template <typename Block, typename Factory, typename... Options>
void bind_rule(py::module_& module, const std::string& name, const char* summary, Factory factory,
               const Options&... options)
{
    const auto arguments = [&](auto define) {
        define("num_antennas"_a, "num_sources"_a, "learning_rate"_a = 0.01,
               "initial_mixing"_a = amlss::Rows(), options..., "score"_a = "sub_gaussian");
    };
    block_class<Block, sample_rule_block> block(module, (name + "_cc").c_str(), summary);
    arguments([&](auto... each) { block.def(py::init(&Block::make), each...); });
    arguments([&](auto... each) {
        module.def(("_" + name + "_engine").c_str(), factory, each..., "real"_a = false);
    });
}
} // namespace

void bind_sample_rules(py::module_& module)
{
    block_class<sample_rule_block>(module, "sample_rule_block",
                                   "A separator that learns after every sample, at a fixed rate.")
        .def("set_learning_rate", &sample_rule_block::set_learning_rate, "rate"_a, without_gil())
        .def("learning_rate", &sample_rule_block::learning_rate, without_gil());

    bind_rule<gr::amlss::amlss_cc>(module, "amlss", "Sample-by-sample AMLSS.", amlss_engine,
                                   "track_subspace"_a = true);
    bind_rule<gr::amlss::natural_gradient_cc>(module, "natural_gradient",
                                              "The natural gradient rule on the demixing matrix.",
                                              baseline_engine<Rule::natural_gradient>);
    bind_rule<gr::amlss::easi_cc>(module, "easi", "Equivariant adaptive separation (EASI).",
                                  baseline_engine<Rule::easi>);
}
