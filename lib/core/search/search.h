#pragma once

#include "core/search/contest.h"

namespace amlss::linear
{

/// Finds the scene in a run of samples: it cleans and crops them, and holds contests under the
/// likeliest gains. The result depends on nothing but the arguments.
class Search
{
public:
    Search(const Layout& layout, Meter& meter, Transforms& transforms);

    /// Nothing, if the samples are too few to tell. The likelihoods go to `decision`.
    std::optional<Scene> run(Inputs in, size_t length, const Prior& prior, Decision& decision);

    /// The samples of the last run, as its scene sees them.
    const Window& window() const { return window_; }

    /// A source among those samples that no scene holds, since it sends only in rare pulses.
    const std::optional<Remembered>& pulses() const { return pulses_; }

    /// Whether those samples would be of no use in a longer window either.
    bool was_void() const { return is_void_; }

private:
    bool load(Inputs in, size_t length, const Prior& prior);
    std::optional<Scene> explain(Scene frame, const Prior& prior, Decision& decision);
    bool has_enough_samples(const Prior& prior) const;
    bool shows_nothing_new(const Subspace& subspace, const Scene& frame, const Prior& prior);
    Candidate best_under_any_gains(const Contest& contest, const Subspace& subspace);

    Window window_;
    Meter& meter_;
    Transforms& transforms_;
    kernels::Planes scratch_;
    std::optional<Remembered> pulses_;
    bool is_void_ = false;
};

} // namespace amlss::linear
