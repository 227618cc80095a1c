#pragma once

#include "core/underdetermined/source_mixture.h"

namespace amlss::underdetermined
{

/// The parameters of a SourceMixture, and the natural-gradient steps that improve them.
class MixtureLearner
{
public:
    /// Of an antenna's power: smooths the likelihood.
    static constexpr double kNoiseAtStart = 0.05;

    /// Float sums resolve no narrower component.
    static constexpr double kLeastVariance = 1e-4;

    MixtureLearner(int antennas, int sources, int num_states, bool real);

    /// `mixing` is for sources of unit power. Those that are not `spiky` start as discrete.
    void start(const Small& mixing, const std::array<bool, kMostSources>& spiky);

    /// Follows `slopes`, keeping these shares of the curvatures that earlier steps gathered.
    void step(const MixtureSlopes& slopes, double kept_of_priors, double kept_of_columns);

    /// Keeps the share `kept` of the columns' curvatures.
    void fade_columns(double kept);

    const Small& mixing() const { return mixing_; }
    const States& states() const { return states_; }
    const PerState& weights() const { return weights_; }
    const PerAntenna& noise() const { return noise_; }

private:
    /// Every column keeps this squared length, which leaves the sources near unit power.
    double column_power() const { return double(antennas_) / sources_; }

    State spiky_state(int q, double power) const;
    State discrete_state(int q, double power) const;
    void turn_column(const MixtureSlopes& slopes, int source, double kept);
    void move_states(const MixtureSlopes& slopes, int source, double kept);
    void move_noise(const MixtureSlopes& slopes, double kept);
    void hand_floors_to_noise(double share);
    void centre_sources();

    const int antennas_, sources_, num_states_;
    const bool real_;
    Small mixing_;
    States states_{};
    PerState weights_{};
    PerAntenna noise_{};
    std::array<Small, kMostSources> column_information_;
    Table<double, kMostSources, kMostStates> state_precision_{};
    PerAntenna noise_precision_{};
};

} // namespace amlss::underdetermined
