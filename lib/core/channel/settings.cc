#include "core/channel/settings.h"

#include "core/channel/delay_profiles.h"
#include "core/channel/resampler.h"
#include "core/checks.h"

#include <cmath>
#include <utility>

namespace amlss
{

namespace
{
constexpr double kWidestGainDb = 120;   // two such gains and an echo's cannot overflow a sample
constexpr double kLargestEcho = 100;    // likewise
constexpr double kFastestMotion = 0.1;  // degrees per sample: a turn in 3,600 samples
constexpr double kLongestDelay = 65536; // samples; all the delay lines stay within 70 MB
constexpr double kFarthest = 1e6;       // wavelengths; a double still holds the phase
constexpr double kLargestPhase = 1e6;   // degrees; likewise
constexpr double kLargestOffset = 1e18; // as for any input
constexpr size_t kMostEchoes = 256;     // each costs as much as a source
constexpr double kWidestIqGainDb = 20;  // on top of the widest gains, it still cannot overflow
constexpr double kLeastScale = 1e-18;   // a step of the finest ADC is still a float
constexpr int kMostBits = 24;           // as many as a float has
constexpr double kSampleRates[] = {1e-6, 1e12};
constexpr double kFinestDelay = 1e-9; // samples; more than the rounding of seconds times hertz

template <typename Value>
void fill(const char* name, std::vector<Value>& values, size_t size, const char* owner,
          const Value& usual = Value())
{
    if (values.size() <= 1)
        values.assign(size, values.empty() ? usual : Value(values[0]));
    require(values.size() == size, name, " must have one value for each ", owner, " (", size,
            ") or one for all, not ", values.size());
}

/// Fills and checks lists that have a number for each source, or for each antenna.
struct Lists {
    size_t size;
    const char* owner;

    void operator()(const char* name, std::vector<double>& values, double lowest, double highest,
                    double usual = 0) const
    {
        fill(name, values, size, owner, usual);
        for (const double value : values)
            in_range(name, value, lowest, highest);
    }
};

void complete_sources(ChannelSettings& settings, size_t count)
{
    const Lists list{count, "source"};
    const double rate = settings.sample_rate, most_ppm = Resampler::kLargestOffset * 1e6;
    list("source_gains_db", settings.source_gains_db, -INFINITY, kWidestGainDb);
    list("angle_rates", settings.angle_rates, -kFastestMotion * rate, kFastestMotion * rate);
    list("carrier_offsets", settings.carrier_offsets, -rate / 2, rate / 2);
    if (!settings.clock_offsets_ppm.empty())
        list("clock_offsets_ppm", settings.clock_offsets_ppm, -most_ppm, most_ppm);
    if (!settings.dopplers.empty())
        list(rate == 1 ? "dopplers, in cycles per sample until a sample rate is set," : "dopplers",
             settings.dopplers, 0, rate / 2);
    list("k_factors", settings.k_factors, 0, INFINITY);
    fill<double>("spreads_deg", settings.spreads_deg, count, "source", INFINITY);
    for (const double spread : settings.spreads_deg)
        require((spread >= 0 && spread <= 360) || spread == INFINITY,
                "spreads_deg must be from 0 to 360, or inf for independent antennas, not ", spread);

    fill<std::string>("delay_profiles", settings.delay_profiles, count, "source", "flat");
    for (const std::string& name : settings.delay_profiles) {
        const double longest = delay_profile(name).back().seconds;
        require(longest == 0 || rate != 1, "the delay profile ", name,
                " is in seconds: set the sample rate first");
        in_range("a delay profile's length in samples", longest * rate, 0, kLongestDelay);
    }
}

void complete_antennas(ChannelSettings& settings, size_t count)
{
    const Lists list{count, "antenna"};
    list("antenna_gains_db", settings.antenna_gains_db, -INFINITY, kWidestGainDb);
    list("antenna_phases_deg", settings.antenna_phases_deg, -kLargestPhase, kLargestPhase);
    list("antenna_delays", settings.antenna_delays, 0, kLongestDelay / settings.sample_rate);
    fill("dc_offsets", settings.dc_offsets, count, "antenna");
    for (const Complex offset : settings.dc_offsets)
        in_range("the size of dc_offsets", std::abs(offset), 0, kLargestOffset);
    list("iq_imbalance's gains_db", settings.iq_gains_db, -kWidestIqGainDb, kWidestIqGainDb);
    list("iq_imbalance's phases_deg", settings.iq_phases_deg, -90, 90);
    list("adc's full_scales", settings.full_scales, kLeastScale, INFINITY, INFINITY);
    list("adc's bits", settings.adc_bits, 0, kMostBits);
    for (size_t index = 0; index < count; ++index) {
        const double bits = settings.adc_bits[index];
        require(bits == std::floor(bits), "adc's bits must be whole numbers, not ", bits);
        require(bits == 0 || settings.full_scales[index] <= kLargestOffset,
                "an adc with bits needs a finite full scale");
    }
}
} // namespace

Positions checked_positions(int num_antennas, double spacing, Positions positions)
{
    in_range("num_antennas", num_antennas, 1, kMaxAntennas);
    require(spacing > 0 && spacing <= kFarthest / kMaxAntennas,
            "spacing must be a positive number of wavelengths, such as 0.5, not ", spacing);
    if (positions.empty())
        for (int antenna = 0; antenna < num_antennas; ++antenna)
            positions.push_back({antenna * spacing, 0});
    require(positions.size() == size_t(num_antennas), "positions must have one (x, y) for each of ",
            num_antennas, " antennas, not ", positions.size());
    for (const auto& position : positions)
        for (const double coordinate : position)
            in_range("positions", coordinate, -kFarthest, kFarthest);
    return positions;
}

void require_angles(const std::vector<double>& angles_deg, bool all_round)
{
    for (const double angle : angles_deg) {
        in_range("angles_deg", angle, -360, 360);
        require(all_round || std::abs(angle) <= 90,
                "angles_deg of a linear array must be from -90 to 90, not ", angle,
                ". Give positions for an array that sees all round");
    }
}

ChannelSettings completed(ChannelSettings settings, size_t num_antennas, size_t num_sources)
{
    require(settings.angles_deg.size() == num_sources, "angles_deg must keep its ", num_sources,
            " angles, one for each input, but has ", settings.angles_deg.size());
    in_range("snr_db", settings.snr_db, -kWidestGainDb, INFINITY);
    const double rate =
        in_range("sample_rate", settings.sample_rate, kSampleRates[0], kSampleRates[1]);
    in_range("impulse_rate", settings.impulse_rate, 0, rate);
    in_range("impulse_power_db", settings.impulse_power_db, -kWidestGainDb, kWidestGainDb);
    complete_sources(settings, num_sources);
    complete_antennas(settings, num_antennas);

    in_range("the number of echoes", settings.echoes.size(), 0, kMostEchoes);
    for (const auto& [source, angle, delay, gain] : settings.echoes) {
        in_range("an echo's source", source, 0, num_sources - 1);
        in_range("an echo's angle", angle, -360, 360);
        in_range("an echo's delay", delay, 0, kLongestDelay / rate);
        in_range("the size of an echo's gain", std::abs(gain), 0, kLargestEcho);
    }
    return settings;
}

double in_samples(double seconds, double sample_rate)
{
    const double samples = seconds * sample_rate, whole = std::round(samples);
    return std::abs(samples - whole) < kFinestDelay ? whole : samples;
}

ChannelSettings per_sample(ChannelSettings settings)
{
    const double rate = std::exchange(settings.sample_rate, 1);
    for (auto* list : {&settings.angle_rates, &settings.carrier_offsets, &settings.dopplers})
        for (double& value : *list)
            value /= rate;
    settings.impulse_rate /= rate;
    for (double& delay : settings.antenna_delays)
        delay = in_samples(delay, rate);
    for (auto& [source, angle, delay, gain] : settings.echoes)
        delay = in_samples(delay, rate);
    return settings;
}

} // namespace amlss
