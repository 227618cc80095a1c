// The posterior under a prior that is a mixture of Gaussians for each source.
#pragma once

#include "core/underdetermined/span.h"

namespace amlss::underdetermined
{

/// The states' weights are constant over this many samples.
constexpr int kBlock = kMaxLanes;
constexpr int kMostStates = 4;

/// The work grows with the square of the antennas.
constexpr int kMostMixtureAntennas = 8;

/// A number for each state of each source.
using PerState = Table<float, kMostSources, kMostStates>;

/// A sample's real coordinates are its real parts, then any imaginary ones. Its features are 1,
/// the coordinates, and their products c_i c_j for j <= i.
constexpr int num_features(int coordinates)
{
    return (coordinates + 1) * (coordinates + 2) / 2;
}

/// A component is a state for every source, that of source 0 changing fastest. Given the
/// component, the samples are Gaussian and the sources' means are linear in them.
struct MixtureProblem {
    Gains gains;
    bool real;
    int sources, states, components;
    std::vector<float> log_density; ///< Components x features.
    std::vector<float> estimators;  ///< Components x the sources' coordinates x (1 + coordinates).
    std::vector<float> doubts;      ///< Components x sources: the posterior variances.
    float outlier_level;            ///< A sample is an outlier where no density reaches this.
};

struct MixtureSums {
    float count, weight, log_likelihood;
    std::vector<float> features; ///< Components x features, weighted by the posterior.
    std::array<float, kMostSources> recovered, missed;
};

/// The floats of scratch that a problem of this size needs.
size_t mixture_scratch_size(int components, int coordinates);

/// For each block of `span`: takes the states' `weights`, and writes how many samples are
/// expected in each state. Writes `sums` and the posterior means `out` unless they are null;
/// `out` needs `sums`.
void infer_mixture(const MixtureProblem& problem, const Span& span, const PerState* weights,
                   PerState* occupancy, MixtureSums* sums, Outputs out, float* scratch);

} // namespace amlss::underdetermined
