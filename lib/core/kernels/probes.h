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

/// For each probe and then each beam: the mean distance of its samples' powers from the beam's
/// centre, none counting more than `most`. `weights` has two rows, as beamform() takes them.
void probe_distances(const Sample* weights, const Probes& probes, const float* centres, float most,
                     float* distances);

} // namespace amlss::kernels
