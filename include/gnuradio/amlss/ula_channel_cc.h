#pragma once

#include <gnuradio/amlss/channel_controls.h>
#include <gnuradio/sync_block.h>

namespace gr::amlss
{

/*!
 * \brief Simulates an antenna array: one input per source, one output per antenna.
 *
 * Antenna k sees a source at angle a with the gain exp(-j 2 pi spacing k sin a). Every method may
 * be called from any thread while the flowgraph runs.
 */
class AMLSS_API ula_channel_cc : virtual public gr::sync_block, public channel_controls
{
public:
    using sptr = std::shared_ptr<ula_channel_cc>;

    /*!
     * \param num_antennas From 1 to 32.
     * \param angles_deg One for each source, from broadside.
     * \param snr_db Of a unit-power source at one antenna.
     * \param spacing In wavelengths.
     * \param seed The same seed gives the same noise and fading.
     * \param positions If given, they replace the line of equally spaced antennas.
     * \param oracle Adds an output for each source: that of the beamformer that knows the channel.
     */
    static sptr make(int num_antennas, const std::vector<double>& angles_deg, double snr_db = 20,
                     double spacing = 0.5, int64_t seed = 0,
                     const std::vector<antenna_position>& positions = {}, bool oracle = false);

    //! When the input ends, the block also puts out the latency() samples that it still holds.
    virtual void set_flush(bool flush) = 0;
};

} // namespace gr::amlss
