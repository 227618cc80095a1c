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

/// A sample's features are 1 and, for each antenna a: x_a, x_a conj(x_b) for b < a, and |x_a|^2.
/// A complex value takes two, its real part first.
constexpr int num_features(int antennas, bool real)
{
    return real ? (antennas + 1) * (antennas + 2) / 2 : (antennas + 1) * (antennas + 1);
}

/// A component is a state for every source, that of source 0 changing fastest. Given the
/// component, the samples are Gaussian and the sources' means are linear in them.
struct MixtureProblem {
    Gains gains;
    bool real;
    int sources, states, components;
    std::vector<float> log_density; ///< Components x features.
    std::vector<Sample> estimators; ///< Sources x (1, then each antenna) x components.
    float outlier_level;            ///< A sample is an outlier where no density reaches this.
};

struct MixtureSums {
    float count, weight, log_likelihood;
    std::vector<float> features; ///< Components x features, weighted by the posterior.
    std::array<float, kMostSources> recovered;
};

/// A pass may visit a span in runs of this many samples.
constexpr int kRun = 4 * kBlock;

/// What one pass over a span reads and writes. It leaves out the results that are null.
struct MixturePass {
    const PerState* weights;       ///< Of the states, in each block.
    PerState* occupancy = nullptr; ///< The samples that are expected in each state, in each block.
    MixtureSums* sums = nullptr;
    Outputs out = nullptr; ///< The posterior means. They need `sums`.
    int first_run = 0, run_stride = 1;
};

/// The floats of scratch that `problem` needs.
size_t mixture_scratch_size(const MixtureProblem& problem);

void infer_mixture(const MixtureProblem& problem, const Span& span, const MixturePass& pass,
                   float* scratch);

} // namespace amlss::underdetermined
