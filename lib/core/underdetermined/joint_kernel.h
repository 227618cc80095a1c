// The exact posterior over all joint symbols.
#pragma once

#include "core/underdetermined/moments.h"

namespace amlss::underdetermined
{

struct JointProblem {
    WhitenedChannel channel;                        ///< `matched` is the whitened mixing's adjoint.
    Table<Sample, kMostSources, kMostSources> gram; ///< Of the whitened mixing.
    std::array<Sample, kMostSources> carrier;       ///< Each source's phasor at the first sample.
    std::array<Sample, kMostSources> carrier_step;  ///< Its turn from one sample to the next.
    std::vector<Sample> points;

    int num_hypotheses() const
    {
        int count = 1;
        for (int i = 0; i < channel.sources; ++i)
            count *= int(points.size());
        return count;
    }

    /// In floats: a vector for each node of the tree, then each point's energy and costs.
    size_t scratch_size() const
    {
        return num_hypotheses() * kMaxLanes + (1 + channel.sources) * points.size();
    }
};

/// Half the derivatives of the log-likelihood by each carrier's phase and frequency, with time
/// counted from the middle of the span.
struct CarrierErrors {
    std::array<float, kMostSources> phase, frequency;
};

/// Writes the soft symbols from sample `first` on, unless `out` is null. The moments are those of
/// the symbols on their carriers.
void detect_jointly(const JointProblem& problem, const Span& span, int first, Outputs out,
                    float* scratch, Moments& moments, CarrierErrors& errors);

} // namespace amlss::underdetermined
