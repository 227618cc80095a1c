// The sample-by-sample learning rules. Equation numbers are those of the AMLSS paper.
#pragma once

#include "core/types.h"

namespace amlss
{

enum class Rule {
    amlss,            ///< (35) and (36)
    tracking_amlss,   ///< with the residual term of (28), which turns A into the signal subspace
    natural_gradient, ///< (7)
    easi,             ///< (10)
};

enum class Score {
    sub_gaussian,   ///< |y|^2 y
    super_gaussian, ///< y / sqrt(|y|^2 + 0.1)
};

/// One row for each source, across the antennas. The rest is zero.
struct SplitRows {
    float real[kMaxAntennas][kMaxAntennas];
    float imag[kMaxAntennas][kMaxAntennas];
};

/// The matrices belong to inputs times `input_scale`, so that their squares stay within a float.
struct RuleState {
    SplitRows demixing;
    SplitRows mixing; ///< Transposed. Only tracking_amlss needs it.
    float input_scale;
    Rule rule;
    Score score;
    int num_antennas, num_sources;
    float learning_rate;
    int misfits; ///< Samples in a row that were far too large or small for the state.
    int learned; ///< Samples learned from,
    float energy[kMaxAntennas]; ///< and their scaled energy at each antenna.
};

/// So many misfits are a change of level, not an impulse.
constexpr int kMostMisfits = 32;

/// Whether a snapshot is finite, and not all zero.
bool holds_signal(Inputs in, int num_antennas, size_t time);

/// Puts out each sample's estimate, then learns from it. Stops early at kMostMisfits, and returns
/// the number of samples done. Silence, misfits, NaN and Inf give zeros and teach nothing.
size_t run_rule(RuleState& state, bool learn, Inputs in, Outputs out, size_t count);

} // namespace amlss
