#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates real non-Gaussian signals, with a Gaussian-mixture prior learned for each.
 *
 * This is the method of Khor, Woo and Dlay. There may be more sources than antennas. The outputs
 * lag by latency().
 */
class AMLSS_API nonsparse_ff : public separator_block
{
public:
    using sptr = std::shared_ptr<nonsparse_ff>;

    static sptr make(int num_antennas, int num_sources);
};

} // namespace gr::amlss
