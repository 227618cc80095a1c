#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/amlss/status.h>

#include <array>
#include <functional>
#include <string>
#include <tuple>

namespace gr::amlss
{

//! A further path: its source's index, angle in degrees, delay and complex gain.
using echo = std::tuple<int, double, double, std::complex<double>>;

//! An antenna's (x, y) in wavelengths. Angles turn from +y towards -x.
using antenna_position = std::array<double, 2>;

/*!
 * A simulated scene. A list has a value for each source or antenna, one for all, or none for no
 * such flaw. Rates are per second and delays in seconds; at the sample rate 1, a second is a
 * sample.
 */
struct channel_settings {
    std::vector<double> angles_deg;
    double snr_db = 20;
    std::vector<double> source_gains_db, angle_rates, carrier_offsets;
    std::vector<echo> echoes;
    std::vector<double> antenna_gains_db, antenna_phases_deg, antenna_delays;
    std::vector<std::complex<double>> dc_offsets;
    double impulse_rate = 0, impulse_power_db = 30;
    double sample_rate = 1;
    std::vector<double> dopplers, k_factors, spreads_deg;
    std::vector<std::string> delay_profiles;
    std::vector<double> clock_offsets_ppm;
    std::vector<double> iq_gains_db, iq_phases_deg, full_scales, adc_bits;
};

//! The simulator's setters and getters. A refused setting throws, and changes nothing.
class AMLSS_API channel_controls
{
public:
    using values = std::vector<double>;
    virtual ~channel_controls() = default;

    //! Changes any number of settings between two samples.
    virtual void change(const std::function<void(channel_settings&)>& edit) = 0;

    //! The settings, with the angles that moving sources have reached.
    virtual channel_settings settings() const = 0;

    //! Antennas x sources: the direct paths' gains at the next sample, with their fading and
    //! without carrier offsets. A delay profile's taps are added up.
    virtual matrix mixing() const = 0;

    //! Samples added to every delay: 16 each for fractional echoes or taps, fractional antenna
    //! delays, and clock offsets.
    virtual int latency() const = 0;

    values angles() const { return settings().angles_deg; }
    double snr_db() const { return settings().snr_db; }

    //! The other settings keep their numbers, so set this first.
    void set_sample_rate(double hertz) { set(&channel_settings::sample_rate, hertz); }
    void set_angles(const values& degrees) { set(&channel_settings::angles_deg, degrees); }
    //! Of a unit-power source at one antenna. Infinity turns the noise off.
    void set_snr_db(double snr_db) { set(&channel_settings::snr_db, snr_db); }
    void set_source_gains_db(const values& db) { set(&channel_settings::source_gains_db, db); }
    //! In degrees per second.
    void set_angle_rates(const values& rates) { set(&channel_settings::angle_rates, rates); }
    //! In hertz.
    void set_carrier_offsets(const values& rates)
    {
        set(&channel_settings::carrier_offsets, rates);
    }
    void set_echoes(const std::vector<echo>& echoes) { set(&channel_settings::echoes, echoes); }
    //! An antenna's gain scales its noise too.
    void set_antenna_gains_db(const values& db) { set(&channel_settings::antenna_gains_db, db); }
    void set_antenna_phases_deg(const values& degrees)
    {
        set(&channel_settings::antenna_phases_deg, degrees);
    }
    void set_antenna_delays(const values& seconds)
    {
        set(&channel_settings::antenna_delays, seconds);
    }
    void set_dc_offsets(const std::vector<std::complex<double>>& offsets)
    {
        set(&channel_settings::dc_offsets, offsets);
    }
    //! The mean number of impulses in a second.
    void set_impulse_rate(double rate) { set(&channel_settings::impulse_rate, rate); }
    //! Relative to a unit-power source.
    void set_impulse_power_db(double db) { set(&channel_settings::impulse_power_db, db); }

    /*!
     * Makes each path of a source fade on its own, with Clarke's spectrum and its mean power.
     * \param dopplers The largest shift, in hertz. 0 holds the gains; no list ends the fading.
     * \param k_factors Steady over scattered power: 0, the default, is Rayleigh; infinity is
     * steady.
     * \param spreads_deg The RMS spread of the rays' angles. By default antennas are independent.
     */
    void set_fading(const values& dopplers, const values& k_factors = {},
                    const values& spreads_deg = {})
    {
        change([&](channel_settings& settings) {
            settings.dopplers = dopplers;
            settings.k_factors = k_factors;
            settings.spreads_deg = spreads_deg;
        });
    }
    //! "flat", "EPA", "EVA" or "ETU": the delays of a source's scattered power.
    void set_delay_profiles(const std::vector<std::string>& names)
    {
        set(&channel_settings::delay_profiles, names);
    }
    //! A source with a fast clock is read faster than the antennas are written.
    void set_clock_offsets_ppm(const values& ppm)
    {
        set(&channel_settings::clock_offsets_ppm, ppm);
    }
    //! Of each antenna's Q branch against its I branch.
    void set_iq_imbalance(const values& gains_db, const values& phases_deg = {})
    {
        change([&](channel_settings& settings) {
            settings.iq_gains_db = gains_db;
            settings.iq_phases_deg = phases_deg;
        });
    }
    //! Clips I and Q at the full scale and, unless `bits` is 0, quantises them.
    void set_adc(const values& full_scales, const values& bits = {})
    {
        change([&](channel_settings& settings) {
            settings.full_scales = full_scales;
            settings.adc_bits = bits;
        });
    }

private:
    template <typename Value>
    void set(Value channel_settings::* field, const Value& value)
    {
        change([&](channel_settings& settings) { settings.*field = value; });
    }
};

} // namespace gr::amlss
