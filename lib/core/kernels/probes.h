// Tests the powers of two beams on short, evenly spaced runs of a stream.
#pragma once

#include "core/types.h"

namespace amlss::kernels
{

/// The samples in a probe.
constexpr int kProbeLength = 8;

struct Band {
    float low;
    float high;
};

/// What a beam's powers should be. Each sample of a probe also feeds a quick and a slow running
/// mean of its own, which show changes too small for one probe.
struct Expectation {
    Band each;        ///< Half of a probe's samples outside this is an alarm.
    Band mean;        ///< So are three quarters of the quick means outside this.
    float slow_limit; ///< And three quarters of the slow ones above this.
    float centre;     ///< The means are of the distance of the power from this.
    float usual;      ///< They start from this.
};

/// The expectations and running means of two beams, which take the even and the odd lanes.
struct BeamPair {
    using Lanes = float[2 * kProbeLength];
    Lanes each_low, each_high, mean_low, mean_high, slow_limit, centre, means, slow_means;

    void expect(int beam, const Expectation& expected);
};

/// `count` probes, from sample `first` on.
struct Probes {
    Inputs in;
    int num_inputs;
    size_t first;
    size_t interval;
    int count;
};

struct Alarm {
    int probe; ///< The first that raised one, or their count.
    int beam;
};

/// `weights` has two rows, as beamform() takes them.
Alarm first_alarm(const Sample* weights, const Probes& probes, BeamPair& pair);

} // namespace amlss::kernels
