#pragma once

#include "core/engine.h"
#include "core/search/fit.h"
#include "core/search/subspace.h"

namespace amlss::linear
{

/// What a search may take from the past.
struct Prior {
    std::vector<Remembered> sources; ///< The most recently heard first.
    const Scene* scene = nullptr;    ///< The one in use, if any.
    double noise = HUGE_VAL;         ///< The last that was measured, in raw units and uncropped.
    double noise_span = HUGE_VAL;    ///< Its span, in raw samples, or 1 if it was white.
    bool is_stale = false;           ///< It has long failed, so its bands need not be kept.
    bool is_moving = false;          ///< Its drift would pass for unequal noise.
    bool keeps_dc = false;           ///< The window is too short to judge that scene's DC anew.
    bool is_last = false;            ///< No more samples will come, so few must do.
    bool is_survey = false;          ///< That scene stands, unless the window shows more.
};

/// Proposes scenes for a run of samples, and picks one by its penalised likelihood. The result
/// depends on nothing but the arguments.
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
    std::optional<Scene> explain(Scene frame, const Prior& prior);
    Candidate best_of(const Subspace& subspace, const Scene& frame, const Prior& prior);
    Candidate against_full(Candidate best, const Subspace& subspace, const Scene& frame,
                           const Prior& prior);
    double spectral_gain_of_floor(const Subspace& subspace);
    Candidate propose(const Subspace& subspace, Scene frame, const Prior& prior);
    bool mean_is_carriers(Scene scene, const Vector& mean);
    bool beats(const Candidate& richer, const Candidate& simpler, double least) const;
    void note(const char* name, const Candidate& candidate);

    Window window_;
    Meter& meter_;
    Transforms& transforms_;
    kernels::Planes scratch_;
    Decision* decision_ = nullptr;
    std::optional<Remembered> pulses_;
    bool has_narrow_signals_ = false, is_void_ = false;
    double silence_ = HUGE_VAL; // the density of the noise while nothing was sent
};

} // namespace amlss::linear
