#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/amlss/score.h>
#include <gnuradio/block.h>

namespace gr::amlss
{

/*!
 * \brief Scores a separator: the sent signals go in first, and then its ports.
 *
 * It finds each signal's port, and removes the delay, the carrier offset and the gain. The "scores"
 * port sends the scores as it runs, and any message on "reset" clears them. Every method may be
 * called from any thread.
 */
class AMLSS_API scorer_c : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<scorer_c>;

    /*!
     * \param num_sources From 1 to 64.
     * \param num_ports From 1 to 64.
     * \param constellation The points that were sent. Without them, no symbols are counted.
     * \param samples_per_symbol Above 1, the pulses are root-raised cosines.
     * \param excess_bw Of those pulses.
     * \param max_delay The most samples by which a port is late or early.
     * \param piece Symbols in which a port's gain and phase move along a straight line. With 0
     * it is 128, and a symbol of a narrow signal is as long as its bandwidth shows.
     * \param skip Samples to leave out at the start.
     * \param print_report Prints report() when the flowgraph stops.
     */
    static sptr make(int num_sources, int num_ports,
                     const std::vector<gr_complex>& constellation = {}, int samples_per_symbol = 1,
                     double excess_bw = 0.35, int max_delay = 4096, int piece = 0, int64_t skip = 0,
                     bool print_report = false);

    //! For each source, over all samples so far.
    virtual std::vector<score> scores() const = 0;

    //! Those scores as a table.
    virtual std::string report() const = 0;

    //! Scores only what comes from now on.
    virtual void reset() = 0;
};

} // namespace gr::amlss
