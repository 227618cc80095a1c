#include "blocks/separator_shell.h"
#include "core/engines/wideband.h"

#include <gnuradio/amlss/wideband_cc.h>
#include <gnuradio/block_detail.h>

namespace gr::amlss
{

namespace
{
using ::amlss::wideband::Interval;
using ::amlss::wideband::Wideband;

std::vector<double> of_each_port(const Wideband& core, double (Interval::*measure)() const)
{
    std::vector<double> values;
    for (const Interval& band : core.bands_in_hertz())
        values.push_back((band.*measure)());
    return values;
}

/// Adds what is in hertz: it reads the radio's tags, and writes each port's own.
class wideband_host : public engine_host
{
public:
    wideband_host(gr::block& block, std::unique_ptr<Wideband> core)
        : wideband_host(block, *core, std::move(core))
    {
    }

private:
    wideband_host(gr::block& block, Wideband& core, std::unique_ptr<Wideband>&& owner)
        : engine_host(block, std::move(owner), core.decimation()), d_core(core)
    {
    }

    bool take_tag(gr::tag_t& tag) override
    {
        static const pmt::pmt_t rx_freq = pmt::intern("rx_freq"), rx_rate = pmt::intern("rx_rate");
        const bool is_number = pmt::is_real(tag.value) || pmt::is_integer(tag.value);
        const double hertz = is_number ? pmt::to_double(tag.value) : NAN;
        if (pmt::eq(tag.key, rx_rate) && hertz > 0 && std::isfinite(hertz)) {
            d_core.set_sample_rate(hertz);
            tag.value = pmt::from_double(hertz / d_core.decimation());
        }
        if (pmt::eq(tag.key, rx_freq) && std::isfinite(hertz))
            d_core.set_frequency(hertz);
        return !pmt::eq(tag.key, rx_freq) || d_core.decimation() == 1;
    }

    void add_tags() override
    {
        for (const auto& tuning : std::exchange(d_core.tunings(), {})) {
            const auto add = [&](const char* key, double hertz) {
                add_tag(tuning.port, tuning.position, pmt::intern(key), pmt::from_double(hertz));
            };
            add("source_freq", tuning.frequency);
            add("source_width", tuning.width);
            if (d_core.decimation() > 1)
                add("rx_freq", tuning.centre);
        }
    }

    pmt::pmt_t completed(pmt::pmt_t status) const override
    {
        const auto add = [&](const char* key, const pmt::pmt_t& value) {
            status = pmt::dict_add(status, pmt::intern(key), value);
        };
        const size_t ports = d_core.num_sources();
        add("frequencies", pmt::init_f64vector(ports, of_each_port(d_core, &Interval::centre)));
        add("widths", pmt::init_f64vector(ports, of_each_port(d_core, &Interval::width)));
        add("frequency", pmt::from_double(d_core.dial().frequency));
        add("sample_rate", pmt::from_double(d_core.dial().sample_rate));
        return status;
    }

    Wideband& d_core;
};

/// A decimator, which gr::sync_decimator cannot make of it: its base is not virtual.
class wideband_shell : public separator_shell<wideband_cc, Wideband, wideband_host>
{
public:
    explicit wideband_shell(std::unique_ptr<Wideband> core)
        : gr::sync_block("wideband_cc", inputs(*core), outputs(*core)),
          separator_shell("wideband_cc", std::move(core)),
          d_decimation(with_core([](Wideband& core) { return core.decimation(); }))
    {
        set_relative_rate(1, d_decimation);
    }

    bool start() override
    {
        set_relative_rate(1, d_decimation);
        return true;
    }

    int fixed_rate_noutput_to_ninput(int count) override { return count * d_decimation; }
    int fixed_rate_ninput_to_noutput(int count) override { return count / d_decimation; }

    int inputs_per_output() const override { return d_decimation; }

    void forecast_stream(int count, gr_vector_int& needed) override
    {
        std::fill(needed.begin(), needed.end(), count * d_decimation);
    }

    int work_on_stream(int count, gr_vector_int&, gr_vector_const_void_star& in,
                       gr_vector_void_star& out) override
    {
        work(count, in, out);
        consume_each(count * d_decimation);
        return count;
    }

    void set_sample_rate(double hertz) override
    {
        with_core([&](Wideband& core) { core.set_sample_rate(hertz); });
    }
    void set_frequency(double hertz) override
    {
        with_core([&](Wideband& core) { core.set_frequency(hertz); });
    }
    void pin_frequency(int port, std::optional<double> hertz) override
    {
        with_core([&](Wideband& core) { core.pin_frequency(port, hertz); });
    }
    void set_pinned_frequencies(const std::vector<double>& hertz) override
    {
        with_core([&](Wideband& core) {
            for (size_t port = 0; port < std::max<size_t>(core.num_sources(), hertz.size()); ++port)
                core.pin_frequency(port,
                                   port < hertz.size() ? std::optional(hertz[port]) : std::nullopt);
        });
    }
    void pin_column(int port, const std::vector<gr_complex>& column) override
    {
        with_core([&](Wideband& core) { core.pin_column(port, column); });
    }
    std::vector<double> frequencies() const override
    {
        return with_core([](Wideband& core) { return of_each_port(core, &Interval::centre); });
    }
    std::vector<double> widths() const override
    {
        return with_core([](Wideband& core) { return of_each_port(core, &Interval::width); });
    }

private:
    const int d_decimation;
};
} // namespace

wideband_cc::sptr wideband_cc::make(int num_antennas, int num_sources, int decimation,
                                    double sample_rate, double frequency, int lookahead)
{
    auto core = std::make_unique<Wideband>(num_antennas, num_sources, decimation, lookahead);
    core->set_sample_rate(sample_rate);
    core->set_frequency(frequency);
    return gnuradio::make_block_sptr<wideband_shell>(std::move(core));
}

} // namespace gr::amlss
