// The checks of the simulator's settings.
#pragma once

#include <gnuradio/amlss/channel_controls.h>

namespace amlss
{

using ChannelSettings = gr::amlss::channel_settings;
using Positions = std::vector<gr::amlss::antenna_position>;

/// `positions`, or without them a line at the given spacing.
Positions checked_positions(int num_antennas, double spacing, Positions positions);

/// The settings with every list at its full length, or a std::invalid_argument. Lists that switch
/// something on stay empty.
ChannelSettings completed(ChannelSettings settings, size_t num_antennas, size_t num_sources);

/// A delay in samples. What only rounding keeps from a whole number is whole.
double in_samples(double seconds, double sample_rate);

/// Completed settings, with their rates and delays counted in samples.
ChannelSettings per_sample(ChannelSettings settings);

/// A line cannot tell its back from its front, so only given positions admit angles past 90.
void require_angles(const std::vector<double>& angles_deg, bool all_round);

} // namespace amlss
