// A survey is a fresh search, weighed against the scene being tracked.
#pragma once

#include "core/linear/scene.h"

namespace amlss::linear
{

/// Times the searches that run beside the tracker. Those that find nothing come ever further apart.
class SurveyClock
{
public:
    /// `window` is the usual length of a survey.
    explicit SurveyClock(size_t window) : window_(window) {}

    /// A search has settled on this scene.
    void start(const Scene& scene, uint64_t time);

    /// The same, where that search was a survey, which keeps some of the wait.
    void restart(const Scene& scene, uint64_t time);

    void note_survey(uint64_t time);

    /// `lag_limit` is the samples for which the weights can stand, as they do during a survey.
    bool is_due(const Scene& scene, uint64_t time, double lag_limit) const;
    size_t length(double lag_limit) const;

private:
    const size_t window_;
    uint64_t last_ = 0, wait_ = 0;
    int rank_ = 0;
};

/// Whether the search found a source that the tracked scene lacks, or shows one to be false.
bool improves_on(const Scene& found, const Scene& tracked);

/// Gives each found source the free weights of its tracked self, where those are more exact.
void inherit(Scene& found, const Scene& tracked);

} // namespace amlss::linear
