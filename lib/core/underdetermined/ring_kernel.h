// The posterior of sources of constant envelope, by quadrature over their phases.
#pragma once

#include "core/underdetermined/span.h"

namespace amlss::underdetermined
{

/// The log-likelihood as -|b - U s|^2 with U upper triangular, so that the sources can be placed
/// one by one from the last level to level 0. Each path puts each source at a fixed offset from
/// the phase that is likeliest given those already placed.
struct RingProblem {
    WhitenedChannel channel; ///< `matched` gives b.
    Table<Sample, kMostSources, kMostSources> upper;
    Table<Sample, kMostSources, kMostSources> from_pull; ///< Adds the sources' pulls to b.
    std::array<int, kMostSources> source_at;             ///< By level.
    int num_paths;
    std::vector<Sample> offsets;    ///< Paths x levels. Level 0 has its mean, inside the ring.
    std::vector<float> log_weights; ///< Of each path in the quadrature.
};

/// Writes the posterior means unless `out` is null. If `pull` is given, source i has the prior
/// exp(2 Re(conj(s) pull[i][t])). `scratch` holds (1 + 2 sources) * num_paths * kMaxLanes floats.
void infer_on_rings(const RingProblem& problem, const Span& span, Inputs pull, Outputs out,
                    float* scratch, Moments& moments);

/// The sum of s[t + lag] conj(s[t]) over t from 0 to `count`.
Sample correlate(const Sample* s, int count, int lag);

/// out[t] = sum of taps[k] s[t + k], for t from 0 to `count`.
void filter(const Sample* s, int count, const Sample* taps, int num_taps, Sample* out);

} // namespace amlss::underdetermined
