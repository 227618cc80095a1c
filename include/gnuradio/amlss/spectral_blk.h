#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates signals that overlap only partly in time and frequency, such as speech.
 *
 * There may be more sources than antennas. The outputs lag by latency(), which grows with
 * \p fft_size.
 */
template <class T>
class AMLSS_API spectral_blk : public separator_block
{
public:
    using sptr = std::shared_ptr<spectral_blk<T>>;

    static sptr make(int num_antennas, int num_sources, int fft_size = 512);
};

using spectral_cc = spectral_blk<gr_complex>;
using spectral_ff = spectral_blk<float>;

} // namespace gr::amlss
