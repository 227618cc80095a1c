#pragma once

#include <gnuradio/amlss/sample_rule_block.h>

namespace gr::amlss
{

//! EASI, equation (10) of Choi et al.: whitens and separates in one rule.
class AMLSS_API easi_cc : public sample_rule_block
{
public:
    using sptr = std::shared_ptr<easi_cc>;

    static sptr make(int num_antennas, int num_sources, double learning_rate = 0.01,
                     const matrix& initial_mixing = {}, const std::string& score = "sub_gaussian");
};

} // namespace gr::amlss
