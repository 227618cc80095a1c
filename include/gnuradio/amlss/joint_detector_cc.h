#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Detects the symbols of all sources jointly. There may be more sources than antennas.
 *
 * It learns the channel and each source's carrier blindly. From 2 samples per symbol up, the
 * sources are PSK with root-raised-cosine pulses and clocks of their own, and a port is one
 * source's waveform with the others cancelled. At 1 they share one clock, and a port holds soft
 * symbols with no lag.
 */
class AMLSS_API joint_detector_cc : public separator_block
{
public:
    using sptr = std::shared_ptr<joint_detector_cc>;

    static sptr make(int num_antennas, int num_sources,
                     const std::vector<gr_complex>& constellation, double samples_per_symbol = 1,
                     double excess_bw = 0.35);
};

} // namespace gr::amlss
