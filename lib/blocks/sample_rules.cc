#include <gnuradio/amlss/amlss_cc.h>
#include <gnuradio/amlss/easi_cc.h>
#include <gnuradio/amlss/natural_gradient_cc.h>

#include "blocks/separator_shell.h"
#include "core/rules/rule_engine.h"

namespace gr::amlss
{

namespace
{
using ::amlss::RuleEngine;

template <typename Interface>
class rule_shell : public separator_shell<Interface, RuleEngine>
{
    using shell = separator_shell<Interface, RuleEngine>;

public:
    rule_shell(const std::string& name, std::unique_ptr<RuleEngine> core)
        : gr::sync_block(name, shell::inputs(*core), shell::outputs(*core)),
          shell(name, std::move(core))
    {
    }

    void set_learning_rate(double rate) override
    {
        this->with_core([&](RuleEngine& core) { core.set_learning_rate(rate); });
    }
    double learning_rate() const override
    {
        return this->with_core([](RuleEngine& core) { return core.learning_rate(); });
    }
};

template <typename Interface, typename... Settings>
typename Interface::sptr make_rule(const std::string& name, const Settings&... settings)
{
    return gnuradio::make_block_sptr<rule_shell<Interface>>(name,
                                                            ::amlss::make_rule_engine(settings...));
}
} // namespace

amlss_cc::sptr amlss_cc::make(int num_antennas, int num_sources, double learning_rate,
                              const matrix& initial_mixing, bool track_subspace,
                              const std::string& score)
{
    return make_rule<amlss_cc>("amlss_cc", ::amlss::amlss_rule(track_subspace), num_antennas,
                               num_sources, false, learning_rate, initial_mixing, score);
}

natural_gradient_cc::sptr natural_gradient_cc::make(int num_antennas, int num_sources,
                                                    double learning_rate,
                                                    const matrix& initial_mixing,
                                                    const std::string& score)
{
    return make_rule<natural_gradient_cc>("natural_gradient_cc", ::amlss::Rule::natural_gradient,
                                          num_antennas, num_sources, false, learning_rate,
                                          initial_mixing, score);
}

easi_cc::sptr easi_cc::make(int num_antennas, int num_sources, double learning_rate,
                            const matrix& initial_mixing, const std::string& score)
{
    return make_rule<easi_cc>("easi_cc", ::amlss::Rule::easi, num_antennas, num_sources, false,
                              learning_rate, initial_mixing, score);
}

} // namespace gr::amlss
