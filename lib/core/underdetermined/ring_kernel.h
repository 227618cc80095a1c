// The posterior of sources of constant envelope, by quadrature over their phases.
#pragma once

#include "core/underdetermined/moments.h"

namespace amlss::underdetermined
{

/// The log-likelihood as -|b - U s|^2 with U upper triangular, so that the sources can be placed
/// one by one from the last level to level 0. Each path puts each source at a fixed offset from
/// the phase that is likeliest given those already placed.
struct RingProblem {
    /// One path at one level.
    struct Step {
        Sample offset; ///< Level 0 has its mean, inside the ring.
        Sample leak;   ///< What the last level's offset on this path adds to b here.
        float slack;   ///< What the offset costs for each unit of |b|.
    };

    WhitenedChannel channel; ///< `matched` gives b.
    Table<Sample, kMostSources, kMostSources> upper;
    Table<Sample, kMostSources, kMostSources> from_pull; ///< Adds the sources' pulls to b.
    std::array<int, kMostSources> source_at;             ///< By level.
    int num_paths;
    std::vector<Step> steps;        ///< Paths x levels.
    std::vector<float> log_weights; ///< Of each path in the quadrature.

    /// In floats: each path's log-weight, and its sources below the last level.
    size_t scratch_size() const { return (2 * channel.sources - 1) * num_paths * kMaxLanes; }
};

/// Writes the moments, and the posterior means unless `out` is null.
void infer_on_rings(const RingProblem& problem, const Span& span, Outputs out, float* scratch,
                    Moments& moments);

/// Writes the posterior means where source i has the prior exp(2 Re(conj(s) pull[i][t])).
void estimate_on_rings(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
                       float* scratch);

} // namespace amlss::underdetermined
