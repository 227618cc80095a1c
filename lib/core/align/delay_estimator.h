// Decides the antennas' delays from a stretch of samples.
#pragma once

#include "core/align/spectra.h"

namespace amlss::alignment
{

enum class Finding { nothing_shared, same_delays, new_delays };

class DelayEstimator
{
public:
    DelayEstimator(int num_antennas, int max_delay);

    /// The most samples in one analysis.
    int window() const { return spectra_.size(); }

    /// The samples that a full window needs, whatever the delays.
    int history() const { return window() + 2 * max_delay_; }

    /// Looks at the latest window in `count` samples. The delays change only on strong evidence, so
    /// they do not jitter.
    Finding update(Inputs in, int count);

    void reset();

    /// How late each antenna is, relative to the first.
    const std::vector<double>& delays() const { return delays_; }

    /// Which antennas were in step at those delays, when any last shared a signal.
    const std::vector<bool>& locked() const { return locked_; }

private:
    /// Takes the spectra with whole delays removed, unless too few samples overlap.
    bool analyse(Inputs in, int count, const std::vector<int>& shifts);

    const int max_delay_;
    unsigned updates_ = 0;
    Spectra spectra_;
    std::vector<double> delays_;
    std::vector<bool> locked_;
};

} // namespace amlss::alignment
