#pragma once

#include "core/bursts/history.h"

namespace amlss::bursts
{

/// What the antennas hear between packets: noise, DC and steady interferers.
class Background
{
public:
    explicit Background(int antennas);

    /// Starts afresh from the quietest steps of a stretch, however busy the rest is. `removed` is
    /// the DC that its samples have already lost. Returns false if they are all blank.
    bool acquire(const History& history, Stretch stretch, const Column& removed);

    /// Learns from a stretch in which no packet was found.
    void add_idle(const History& history, Stretch stretch);

    const Column& dc() const { return dc_; }
    const Square& covariance() const { return covariance_; }
    const Square& precision() const { return precision_; }

    /// The mean of x^H precision x. It is less than the antennas if some are dead.
    double energy() const { return energy_; }

    /// The noise's samples for each independent one.
    double span() const { return span_; }

    /// Counts the changes of the above.
    uint64_t version() const { return version_; }

private:
    void adopt(const Square& measured, double count);
    void look_between_pulses(const History& history, const std::vector<Time>& steps,
                             const Column& mean);
    void clear_idle();

    const int antennas_;
    Column dc_;
    Square measured_, covariance_, precision_;
    double count_ = 0, energy_ = 0, span_ = 1;
    double rounding_ = 0; // no antenna counts as quieter
    uint64_t version_ = 0;

    Square idle_moments_;
    Column idle_sum_;
    double idle_count_ = 0;
};

} // namespace amlss::bursts
