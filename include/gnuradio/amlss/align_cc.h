#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/sync_block.h>

namespace gr::amlss
{

/*!
 * \brief Finds and removes whole and fractional delays between antennas, also after a slip.
 *
 * Every method may be called from any thread while the flowgraph runs.
 */
class AMLSS_API align_cc : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<align_cc>;

    //! \param max_delay The most samples by which any antenna leads or lags the first.
    static sptr make(int num_antennas, int max_delay = 1024);

    //! How late each input is, in samples, relative to the first.
    virtual std::vector<double> delays() const = 0;

    //! Which antennas were found to share a signal. The others keep their last delay.
    virtual std::vector<bool> locked() const = 0;

    //! Samples by which the outputs lag the first input.
    virtual int latency() const = 0;

    //! When the input ends, the block also puts out the latency() samples that it still holds.
    virtual void set_flush(bool flush) = 0;

    //! Forgets the delays.
    virtual void reset() = 0;

    //! A frozen block keeps its delays.
    virtual void set_frozen(bool frozen) = 0;
    virtual bool frozen() const = 0;
};

} // namespace gr::amlss
