#include "rows.h"

#include "core/scoring/record.h"

#include <gnuradio/amlss/scorer_c.h>

namespace
{
using amlss::scoring::Matcher;
using amlss::scoring::Score;

Matcher::Signals signals_of(const SampleArray& rows)
{
    Matcher::Signals signals;
    for (const amlss::Sample* row : rows_of(rows, rows.shape(0), "channels"))
        signals.push_back({row, {0, rows.shape(1)}});
    return signals;
}

py::tuple score_record(const SampleArray& sources, const SampleArray& outputs,
                       const std::vector<amlss::Sample>& constellation, int samples_per_symbol,
                       double excess_bw, int64_t max_delay, int64_t piece, bool resolve)
{
    const auto sent = signals_of(sources), ports = signals_of(outputs);
    SampleArray resolved({sources.shape(0), resolve ? sources.shape(1) : 0});
    std::fill_n(resolved.mutable_data(), resolved.size(), amlss::Sample());
    const auto rows = rows_to_fill(resolved);
    std::vector<Score> scores;
    {
        const py::gil_scoped_release release;
        scores = amlss::scoring::score_record(
            sent, ports, {constellation, samples_per_symbol, excess_bw, max_delay, piece},
            resolve ? rows.data() : nullptr);
    }
    return py::make_tuple(scores, resolved);
}

void bind_score(py::module_& module)
{
    py::class_<Score>(module, "Score", "How well one sent signal came out.")
        .def_readonly("port", &Score::port, "-1 for none.")
        .def_readonly("delay", &Score::delay, "In samples.")
        .def_readonly("sinr_db", &Score::sinr_db)
        .def_readonly("symbols", &Score::symbols)
        .def_readonly("symbol_errors", &Score::symbol_errors)
        .def_readonly("bits", &Score::bits)
        .def_readonly("bit_errors", &Score::bit_errors)
        .def_readonly("port_changes", &Score::port_changes)
        .def_property_readonly("symbol_error_rate", &Score::symbol_error_rate)
        .def_property_readonly("bit_error_rate", &Score::bit_error_rate)
        .def("__repr__", [](const Score& one) {
            return py::str("Score(port={}, delay={:.2f}, sinr_db={:.2f}, symbols={}, "
                           "symbol_errors={}, bits={}, bit_errors={}, port_changes={})")
                .format(one.port, one.delay, one.sinr_db, one.symbols, one.symbol_errors, one.bits,
                        one.bit_errors, one.port_changes);
        });
}
} // namespace

void bind_scorer(py::module_& module)
{
    bind_score(module);
    module.def("_score_record", score_record, "sources"_a, "outputs"_a, "constellation"_a,
               "samples_per_symbol"_a, "excess_bw"_a, "max_delay"_a, "piece"_a, "resolve"_a);

    using Block = gr::amlss::scorer_c;
    py::class_<Block, gr::block, gr::basic_block, std::shared_ptr<Block>>(
        module, "scorer_c", "Scores a separator. The inputs are the sent signals, then its ports.",
        py::multiple_inheritance())
        .def(py::init(&Block::make), "num_sources"_a, "num_ports"_a,
             "constellation"_a = std::vector<amlss::Sample>(), "samples_per_symbol"_a = 1,
             "excess_bw"_a = 0.35, "max_delay"_a = 4096, "piece"_a = 0, "skip"_a = 0,
             "print_report"_a = false)
        .def("scores", &Block::scores, without_gil(), "For each source, over all samples so far.")
        .def("report", &Block::report, without_gil(), "Those scores as a table.")
        .def("reset", &Block::reset, without_gil(), "Score only what comes from now on.");
}
