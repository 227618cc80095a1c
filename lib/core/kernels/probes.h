// Measures the powers of two beams on short, evenly spaced runs of a stream.
#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// The samples in a probe.
constexpr int kProbeLength = 8;

/// The probes in one call.
constexpr int kMostProbes = 32;

/// `count` probes, from sample `first` on.
struct Probes {
    Inputs in;
    int num_inputs;
    size_t first;
    size_t interval;
    int count;
};

/// Two beams, and the sums that they keep from call to call.
struct BeamPair {
    float centres[2];
    /// For each beam, lane by lane: its parts times the reference's, and times those swapped.
    float products[2][2][2 * kProbeLength];
};

/// Puts in `distances`, for each probe and then each beam, the mean distance of its samples' powers
/// from the beam's centre, none counting more than `most`. `weights` has two rows, as beamform()
/// takes them. With `is_reference`, the first beam's samples are first put in `reference`.
void probe(const Sample* weights, const Probes& probes, BeamPair& pair, float most,
           bool is_reference, Sample* reference, float* distances);

} // namespace amlss::kernels
