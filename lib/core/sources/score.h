#pragma once

#include "core/kernels/higher_order.h"

namespace amlss::linear
{

using kernels::RadialSums;

/// Fades `history` to at most `memory` samples, then adds `frame`.
void accumulate(RadialSums& history, const RadialSums& frame, double memory);

/// The mean of |y|^4 over the squared mean of |y|^2.
double kurtosis(const RadialSums& sums);

/// The part of an output's score function that a Gaussian's lacks, fitted to its samples.
///
/// It is scaled so that its correlation with any interferer equals that interferer's leak into
/// the output, which makes a gradient step a Newton step.
struct Score {
    kernels::ScoreShape shape;
    int degree = 1;

    /// Fisher information beyond a Gaussian's: N samples fix a leak to a power of 1 / (N merit).
    double merit = 0;

    /// `merit`, less what its degrees above the first would gain by chance.
    double sure_merit = 0;

    /// Above 1, chance does not explain the merit.
    double evidence = 0;

    /// No more than this share of the output is Gaussian noise, or its density would be smoother.
    double noise_bound = 1;
};

/// Score matching, with the degree chosen by the evidence. `span` is the number of samples per
/// independent one.
Score fit_score(const RadialSums& sums, int max_degree, double span, bool real);

} // namespace amlss::linear
