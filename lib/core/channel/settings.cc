#include "core/channel/settings.h"

#include "core/checks.h"

#include <cmath>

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

template <typename Value>
void fill(const char* name, std::vector<Value>& values, size_t size, const char* owner)
{
    if (values.size() <= 1)
        values.assign(size, values.empty() ? Value() : Value(values[0]));
    require(values.size() == size, name, " must have one value for each ", owner, " (", size,
            ") or one for all, not ", values.size());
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
    in_range("impulse_rate", settings.impulse_rate, 0, 1);
    in_range("impulse_power_db", settings.impulse_power_db, -kWidestGainDb, kWidestGainDb);

    const auto list = [&](const char* name, std::vector<double>& values, bool of_sources,
                          double lowest, double highest) {
        fill(name, values, of_sources ? num_sources : num_antennas,
             of_sources ? "source" : "antenna");
        for (const double value : values)
            in_range(name, value, lowest, highest);
    };
    list("source_gains_db", settings.source_gains_db, true, -INFINITY, kWidestGainDb);
    list("angle_rates", settings.angle_rates, true, -kFastestMotion, kFastestMotion);
    list("carrier_offsets", settings.carrier_offsets, true, -0.5, 0.5);
    list("antenna_gains_db", settings.antenna_gains_db, false, -INFINITY, kWidestGainDb);
    list("antenna_phases_deg", settings.antenna_phases_deg, false, -kLargestPhase, kLargestPhase);
    list("antenna_delays", settings.antenna_delays, false, 0, kLongestDelay);
    fill("dc_offsets", settings.dc_offsets, num_antennas, "antenna");
    for (const Complex offset : settings.dc_offsets)
        in_range("the size of dc_offsets", std::abs(offset), 0, kLargestOffset);

    in_range("the number of echoes", settings.echoes.size(), 0, kMostEchoes);
    for (const auto& [source, angle, delay, gain] : settings.echoes) {
        in_range("an echo's source", source, 0, num_sources - 1);
        in_range("an echo's angle", angle, -360, 360);
        in_range("an echo's delay", delay, 0, kLongestDelay);
        in_range("the size of an echo's gain", std::abs(gain), 0, kLargestEcho);
    }
    return settings;
}

} // namespace amlss
