#pragma once

#include "core/engine.h"
#include "core/search/fit.h"
#include "core/search/prior.h"
#include "core/search/subspace.h"

namespace amlss::linear
{

/// Fits rival scenes to one window, and picks the one with the highest penalised likelihood.
struct Contest {
    /// The best scene with the subspace's gains, and at least its rank.
    Candidate best_of(const Subspace& subspace) const;

    /// The same at just that rank.
    Candidate refit(const Subspace& subspace) const { return propose(subspace, prior.sources); }

    const Window& window;
    const Scene& frame; ///< What the rivals share: the DC, the crop and the noise's span.
    const Prior& prior;
    double bare_noise; ///< Its density where the window holds no signal; infinite if nowhere.
    Meter& meter;
    Transforms& transforms;
    kernels::Planes& scratch;
    Decision& decision; ///< Each rival is noted here.

private:
    Candidate against_full(Candidate best, const Subspace& subspace) const;
    Candidate propose(const Subspace& subspace, const std::vector<Remembered>& known,
                      bool is_entangled = false) const;
    Scene empty_scene(const Subspace& subspace) const;
    Candidate fit(const char* name, const Subspace& subspace, Scene start) const;
    bool is_at_the_peak(const Candidate& recalled) const;
    bool beats(const Candidate& richer, const Candidate& simpler, double least) const;
    double spectral_gain_of_floor(const Subspace& subspace) const;
    double known_noise(const Scene& scene) const;
};

} // namespace amlss::linear
