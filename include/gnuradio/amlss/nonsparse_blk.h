#pragma once

#include <gnuradio/amlss/separator_block.h>

namespace gr::amlss
{

/*!
 * \brief Separates non-Gaussian signals, with a Gaussian-mixture prior learned for each.
 *
 * This is the method of Khor, Woo and Dlay. There may be more sources than antennas. The outputs
 * lag by latency().
 */
template <class T>
class AMLSS_API nonsparse_blk : public separator_block
{
public:
    using sptr = std::shared_ptr<nonsparse_blk<T>>;

    static sptr make(int num_antennas, int num_sources);
};

using nonsparse_cc = nonsparse_blk<gr_complex>;
using nonsparse_ff = nonsparse_blk<float>;

} // namespace gr::amlss
