#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates complex signals that overlap only partly in time and frequency, such as speech.
 *
 * There may be more sources than antennas. The outputs lag by latency(), which grows with
 * \p fft_size.
 */
class AMLSS_API spectral_cc : public separator_block
{
public:
    using sptr = std::shared_ptr<spectral_cc>;

    static sptr make(int num_antennas, int num_sources, int fft_size = 512);
};

} // namespace gr::amlss
