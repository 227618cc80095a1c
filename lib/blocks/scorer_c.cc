#include <gnuradio/amlss/scorer_c.h>

#include "blocks/fair_mutex.h"
#include "blocks/messages.h"
#include "core/denormals.h"
#include "core/scoring/scorer.h"

#include <gnuradio/io_signature.h>

#include <iomanip>
#include <iostream>
#include <utility>

namespace gr::amlss
{

namespace
{
using ::amlss::scoring::Scorer;

template <typename Value, typename Field>
std::vector<Value> column(const std::vector<score>& scores, Field field)
{
    std::vector<Value> values;
    for (const score& one : scores)
        values.push_back(std::invoke(field, one));
    return values;
}

pmt::pmt_t message(const Scorer::Report& report)
{
    const auto& [position, totals, recent] = report;
    const size_t size = totals.size();
    const auto reals = [&](const std::vector<score>& scores, auto field) {
        return pmt::init_f32vector(size, column<float>(scores, field));
    };
    // pmt.to_python refuses vectors of 64-bit integers.
    const auto counts = [&](const std::vector<score>& scores, auto field) {
        return pmt::init_f64vector(size, column<double>(scores, field));
    };
    return dictionary({
        {"position", pmt::from_uint64(position)},
        {"port", pmt::init_s32vector(size, column<int32_t>(totals, &score::port))},
        {"delay", reals(totals, &score::delay)},
        {"sinr_db", reals(totals, &score::sinr_db)},
        {"symbols", counts(totals, &score::symbols)},
        {"symbol_errors", counts(totals, &score::symbol_errors)},
        {"bits", counts(totals, &score::bits)},
        {"bit_errors", counts(totals, &score::bit_errors)},
        {"port_changes", counts(totals, &score::port_changes)},
        {"recent_sinr_db", reals(recent, &score::sinr_db)},
        {"recent_symbols", counts(recent, &score::symbols)},
        {"recent_symbol_errors", counts(recent, &score::symbol_errors)},
    });
}

std::string table(const std::vector<score>& scores, bool counts_symbols)
{
    std::ostringstream text;
    const auto cell = [&](int width, auto value) { text << std::setw(width) << value; };
    text << "source  port      delay  SINR (dB)       symbols  symbol errors       BER  port "
            "changes";
    for (size_t source = 0; source < scores.size(); ++source) {
        const score& one = scores[source];
        text << '\n' << std::fixed << std::setprecision(2);
        cell(6, source), cell(6, one.port), cell(11, one.delay), cell(11, one.sinr_db);
        cell(14, one.symbols);
        one.symbols ? cell(15, one.symbol_errors) : cell(15, '-');
        text << std::scientific;
        one.bits ? cell(10, one.bit_error_rate()) : cell(10, '-');
        cell(14, one.port_changes);
    }
    for (size_t source = 0; counts_symbols && source < scores.size(); ++source)
        if (!scores[source].symbols && scores[source].port >= 0)
            text << "\nSource " << source
                 << " does not fit the constellation, samples_per_symbol and excess_bw given.";
    return text.str();
}

class scorer_impl : public scorer_c
{
public:
    scorer_impl(std::unique_ptr<Scorer> core, bool counts_symbols, bool print_report)
        : gr::block(
              "scorer_c",
              gr::io_signature::make(core->num_inputs(), core->num_inputs(), sizeof(gr_complex)),
              gr::io_signature::make(0, 0, 0)),
          d_core(std::move(core)), d_counts_symbols(counts_symbols), d_print_report(print_report)
    {
        set_tag_propagation_policy(TPP_DONT);
        message_port_register_out(d_scores_port);
        message_port_register_in(pmt::mp("reset"));
        set_msg_handler(pmt::mp("reset"), [this](const pmt::pmt_t&) { reset(); });
    }

    void forecast(int, gr_vector_int& required) override
    {
        std::fill(required.begin(), required.end(), 1);
    }

    /// Inputs are read ahead of each other, or clocks that differ would fill a buffer. But a sink
    /// ends with the first input that is drained, so only the one furthest behind is.
    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star&) override
    {
        const std::lock_guard lock(d_mutex);
        const ::amlss::FlushDenormals flush;
        int64_t reached = INT64_MAX;
        for (size_t input = 0; input < inputs.size(); ++input)
            reached = std::min(reached, d_core->progress(input) + available[input]);
        for (size_t input = 0; input < inputs.size(); ++input) {
            const bool is_ahead = d_core->progress(input) + available[input] > reached;
            const int count = is_ahead
                                  ? std::min<int64_t>(available[input] - 1, d_core->room(input))
                                  : available[input];
            d_core->push(input, static_cast<const gr_complex*>(inputs[input]), count);
            consume(input, count);
            if (!d_core->room(input) && !d_core->has_matched() &&
                !std::exchange(d_has_warned, true))
                d_logger->warn(
                    "input {} is far ahead, and may stall the flowgraph: the sent signals "
                    "and the ports must have one sample rate",
                    input);
        }
        for (const Scorer::Report& report : d_core->advance())
            message_port_pub(d_scores_port, message(report));
        return 0;
    }

    bool stop() override
    {
        if (d_print_report)
            std::cout << alias() + ":\n" + report() + "\n" << std::flush;
        return true;
    }

    std::vector<score> scores() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_core->scores();
    }

    std::string report() const override { return table(scores(), d_counts_symbols); }

    void reset() override
    {
        const std::lock_guard lock(d_mutex);
        d_core->reset();
    }

private:
    const std::unique_ptr<Scorer> d_core;
    const bool d_counts_symbols, d_print_report;
    bool d_has_warned = false;
    const pmt::pmt_t d_scores_port = pmt::mp("scores");
    mutable fair_mutex d_mutex;
};
} // namespace

scorer_c::sptr scorer_c::make(int num_sources, int num_ports,
                              const std::vector<gr_complex>& constellation, int samples_per_symbol,
                              double excess_bw, int max_delay, int piece, int64_t skip,
                              bool print_report)
{
    const ::amlss::scoring::Options options = {constellation, samples_per_symbol, excess_bw,
                                               max_delay, piece};
    return gnuradio::make_block_sptr<scorer_impl>(
        std::make_unique<Scorer>(num_sources, num_ports, options, skip), !constellation.empty(),
        print_report);
}

} // namespace gr::amlss
