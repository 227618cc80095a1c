#pragma once

#include <gnuradio/amlss/sample_rule_block.h>

namespace gr::amlss
{

//! AMLSS, equations (35) and (36) of Choi et al.: learns the mixing matrix.
class AMLSS_API amlss_cc : public sample_rule_block
{
public:
    using sptr = std::shared_ptr<amlss_cc>;

    //! track_subspace keeps the residual term of gradient (28), which the printed rule drops.
    static sptr make(int num_antennas, int num_sources, double learning_rate = 0.01,
                     const matrix& initial_mixing = {}, bool track_subspace = true,
                     const std::string& score = "sub_gaussian");
};

} // namespace gr::amlss
