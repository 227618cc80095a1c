#pragma once

#include "core/channels.h"
#include "core/scene/scene.h"

namespace amlss::linear
{

/// Listens to every sample for sources that have left, so that their ports can open with the first
/// sample of their next packet. For one number of sources, it does not allocate.
class Sentry
{
public:
    explicit Sentry(int num_inputs);

    void stand_down() { ids_.clear(); }

    /// Listens for this source too. Until the next stand_down(), the scene must be the same.
    void expect(const Scene& scene, const Remembered& absent);

    /// Returns the number of a source that is in the first sample. Otherwise it returns -1, and
    /// ends `count` before the first sample that holds one.
    int watch(Inputs in, size_t& count);

private:
    bool is_from(int index, Inputs in, size_t at);

    const int num_inputs_;
    std::vector<int> ids_;
    std::vector<Sample> weights_; // a beam for each, which its source drives beyond 1
    Matrix moments_, whitening_;  // of the raw inputs, while none of them sends
    Matrix directions_;           // theirs, once whitened
    Vector dc_, raw_, white_;
    Channels heard_;
};

} // namespace amlss::linear
