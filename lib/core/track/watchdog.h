#pragma once

#include "core/channels.h"
#include "core/kernels/probes.h"
#include "core/scene/combiner.h"

namespace amlss::linear
{

/// Listens between frames, on a few samples in every hundred, for outputs or a floor whose powers
/// the scene did not predict. It is Page's test on each beam. Slow motion shows sooner as
/// a correlation with the first beam, which looks into the floor if there is one.
class Watchdog
{
public:
    explicit Watchdog(int num_inputs);

    /// Expects what the scene says, with a probe in every `interval` samples.
    void arm(const Scene& scene, const Combiner& combiner, size_t interval);
    void disarm() { beams_.clear(); }

    /// Looks at the samples from `position` on. After an alarm, `count` ends with its probe.
    bool watch(Inputs in, uint64_t position, size_t& count);

    /// Where the run of probes that raised the last alarm began.
    uint64_t suspect_from() const { return suspect_from_; }

private:
    struct Beam {
        float mean = 1, spread = 1; // of a probe's distance from the centre
        bool may_fall = false;
        float span = 1,
              likeness = 0;       // the squared correlation with the first beam that is harmless
        float slack = 1;          // grows with each alarm, since most mean nothing
        float rise = 0, fall = 0; // Page's sums
        int run = 0;              // the probes since both were small

        int take(const float* distances, int count);
    };

    void expect(int index, const Scene& scene, double power, double kurtosis, double span,
                bool may_fall);
    bool is_correlated();
    int first_alarm(const kernels::Probes& probes);

    const int num_inputs_;
    std::vector<Beam> beams_;
    std::vector<Sample> weights_;
    std::vector<kernels::BeamPair> pairs_;
    std::vector<float> distances_;
    std::array<Sample, kernels::kMostProbes * kernels::kProbeLength> reference_;
    int correlated_ = 0; // probes in the pairs' products
    Vector direction_, inside_;
    Channels split_probe_; // one that two calls share
    size_t interval_ = 0, split_length_ = 0;
    uint64_t suspect_from_ = 0, split_end_ = 0;
};

} // namespace amlss::linear
