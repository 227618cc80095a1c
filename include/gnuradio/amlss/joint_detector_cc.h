#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Detects synchronous symbols of a known constellation from all sources jointly.
 *
 * It takes one sample per symbol, learns the channel and each source's carrier blindly, and puts
 * out soft symbols with no lag. There may be more sources than antennas.
 */
class AMLSS_API joint_detector_cc : public separator_block
{
public:
    using sptr = std::shared_ptr<joint_detector_cc>;

    static sptr make(int num_antennas, int num_sources,
                     const std::vector<gr_complex>& constellation);
};

} // namespace gr::amlss
