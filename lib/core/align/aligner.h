// Removes the delays between antennas from a stream.
#pragma once

#include "core/align/delay_line.h"

#include <memory>

namespace amlss
{

namespace alignment
{
class DelayEstimator;
class SlipAlarm;
} // namespace alignment

/// Not thread-safe. Its outputs are finite, and do not depend on how the stream is cut into calls.
class Aligner
{
public:
    Aligner(int num_antennas, int max_delay);
    ~Aligner();

    int num_antennas() const { return lines_.size(); }

    /// The first antenna is delayed by this, and the others by whatever brings them into step.
    int latency() const { return max_delay_ + Delay::kReach; }

    void process(Inputs in, Outputs out, size_t count);

    /// Aligns a whole record from its first sample, in step with its first antenna.
    void process_record(Inputs in, Outputs out, size_t count);

    /// Finds the delays in a record, so that streaming it is aligned from its first sample.
    void prime(Inputs in, size_t count);

    /// How late each antenna is, in samples, relative to the first.
    std::vector<double> delays() const;

    /// Which antennas were found to share a signal.
    std::vector<bool> locked() const;

    /// Forgets the delays, and looks for them soon.
    void reset();

    void set_frozen(bool frozen) { frozen_ = frozen; }
    bool frozen() const { return frozen_; }

private:
    void watch();
    void look();
    void apply_delays();
    void show_alarm();

    const int max_delay_;
    std::vector<DelayLine> lines_;
    std::vector<Delay> applied_;
    std::unique_ptr<alignment::DelayEstimator> estimator_;
    std::unique_ptr<alignment::SlipAlarm> alarm_;
    size_t hop_;
    bool frozen_ = false;
    uint64_t position_ = 0;
    int hops_to_look_, pause_, credit_; // all in hops
};

} // namespace amlss
