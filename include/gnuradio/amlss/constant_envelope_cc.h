#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates FM, FSK and GMSK signals that share no clock or carrier.
 *
 * There may be more sources than antennas. The outputs lag by latency().
 */
class AMLSS_API constant_envelope_cc : public separator_block
{
public:
    using sptr = std::shared_ptr<constant_envelope_cc>;

    static sptr make(int num_antennas, int num_sources);
};

} // namespace gr::amlss
