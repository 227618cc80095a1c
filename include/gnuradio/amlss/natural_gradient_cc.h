#pragma once

#include <gnuradio/amlss/sample_rule_block.h>

namespace gr::amlss
{

//! The natural gradient rule, equation (7) of Choi et al.: learns the demixing matrix.
class AMLSS_API natural_gradient_cc : public sample_rule_block
{
public:
    using sptr = std::shared_ptr<natural_gradient_cc>;

    static sptr make(int num_antennas, int num_sources, double learning_rate = 0.01,
                     const matrix& initial_mixing = {}, const std::string& score = "sub_gaussian");
};

} // namespace gr::amlss
