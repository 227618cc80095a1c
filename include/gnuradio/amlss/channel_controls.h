#pragma once

#include <gnuradio/amlss/api.h>
#include <gnuradio/amlss/status.h>

#include <array>
#include <functional>
#include <tuple>

namespace gr::amlss
{

//! A further path: its source's index, angle in degrees, delay in samples and complex gain.
using echo = std::tuple<int, double, double, std::complex<double>>;

//! An antenna's (x, y) in wavelengths. Angles turn from +y towards -x.
using antenna_position = std::array<double, 2>;

//! A simulated scene. A list has a value for each source or antenna, one for all, or none for 0.
struct channel_settings {
    std::vector<double> angles_deg;
    double snr_db = 20;
    std::vector<double> source_gains_db, angle_rates, carrier_offsets;
    std::vector<echo> echoes;
    std::vector<double> antenna_gains_db, antenna_phases_deg, antenna_delays;
    std::vector<std::complex<double>> dc_offsets;
    double impulse_rate = 0, impulse_power_db = 30;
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

    //! Antennas x sources: the direct paths' gains at the next sample, without carrier offsets.
    virtual matrix mixing() const = 0;

    //! Samples added to every delay: 16 for fractional echoes, 16 for fractional antenna delays.
    virtual int latency() const = 0;

    values angles() const { return settings().angles_deg; }
    double snr_db() const { return settings().snr_db; }

    void set_angles(const values& degrees) { set(&channel_settings::angles_deg, degrees); }
    //! Of a unit-power source at one antenna. Infinity turns the noise off.
    void set_snr_db(double snr_db) { set(&channel_settings::snr_db, snr_db); }
    void set_source_gains_db(const values& db) { set(&channel_settings::source_gains_db, db); }
    //! In degrees per sample.
    void set_angle_rates(const values& rates) { set(&channel_settings::angle_rates, rates); }
    //! In cycles per sample.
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
    void set_antenna_delays(const values& samples)
    {
        set(&channel_settings::antenna_delays, samples);
    }
    void set_dc_offsets(const std::vector<std::complex<double>>& offsets)
    {
        set(&channel_settings::dc_offsets, offsets);
    }
    //! The chance of an impulse at each sample.
    void set_impulse_rate(double rate) { set(&channel_settings::impulse_rate, rate); }
    //! Relative to a unit-power source.
    void set_impulse_power_db(double db) { set(&channel_settings::impulse_power_db, db); }

private:
    template <typename Value>
    void set(Value channel_settings::* field, const Value& value)
    {
        change([&](channel_settings& settings) { settings.*field = value; });
    }
};

} // namespace gr::amlss
