#pragma once

#include <gnuradio/amlss/separator_block.h>

#include <optional>

namespace gr::amlss
{

/*!
 * \brief Finds every transmitter in a band, and gives each a port of its own.
 *
 * There may be many more transmitters than antennas. latency() and the status interval count
 * input samples.
 */
class AMLSS_API wideband_cc : virtual public separator_block
{
public:
    using sptr = std::shared_ptr<wideband_cc>;

    //! Long enough to find a transmitter before its first sample is put out.
    static constexpr int default_lookahead = 36864;

    /*!
     * \param num_antennas from 1 to 32
     * \param num_sources ports, up to 64
     * \param decimation up to 1024; above 1, each transmitter is moved to 0 Hz
     * \param sample_rate of the inputs in hertz, until an rx_rate tag gives it
     * \param frequency of the band's centre in hertz, until an rx_freq tag gives it
     * \param lookahead input samples of delay, in which a new transmitter is learned
     */
    static sptr make(int num_antennas, int num_sources, int decimation = 1, double sample_rate = 1,
                     double frequency = 0, int lookahead = default_lookahead);

    virtual void set_sample_rate(double hertz) = 0;
    virtual void set_frequency(double hertz) = 0;

    //! Keeps a port for the transmitter at this frequency. std::nullopt takes the pin away.
    virtual void pin_frequency(int port, std::optional<double> hertz) = 0;

    //! Pins the first ports to these frequencies, and takes those pins from the others.
    virtual void set_pinned_frequencies(const std::vector<double>& hertz) = 0;

    //! Keeps a port for the transmitter with this column of gains. An empty one takes the pin away.
    virtual void pin_column(int port, const std::vector<gr_complex>& column) = 0;

    //! Of each port's transmitter, in hertz; NaN for a port that has had none.
    virtual std::vector<double> frequencies() const = 0;
    virtual std::vector<double> widths() const = 0;
};

} // namespace gr::amlss
