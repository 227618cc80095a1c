#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates co-channel transmitters blindly, with nothing to tune.
 *
 * The outputs are linear in the inputs and have unit power. A port without a source is silent.
 */
class AMLSS_API separator_cc : virtual public separator_block
{
public:
    using sptr = std::shared_ptr<separator_cc>;

    /*!
     * \param num_antennas from 1 to 32
     * \param num_sources the most that it will find, up to num_antennas
     * \param num_taps per antenna, for multipath; antennas times taps is at most 256
     * \param lookahead samples of delay, so that a packet is separated from its first sample
     * \param rest adds a last output: the first antenna, with every source nulled
     */
    static sptr make(int num_antennas, int num_sources, int num_taps = 1, int lookahead = 0,
                     bool rest = false);

    //! Keeps a port for the transmitter with this column of gains. An empty one takes the pin away.
    virtual void pin_column(int port, const std::vector<gr_complex>& column) = 0;
};

} // namespace gr::amlss
