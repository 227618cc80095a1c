#pragma once

#include "core/scene/meter.h"

namespace amlss::linear
{

/// A scene, and how well it explains a window.
struct Candidate {
    Scene scene;
    double likelihood = 0;    ///< The logarithm, for one sample.
    double spectral_gain = 0; ///< What the outputs' spectra add to it.
    double headroom = 0;      ///< What all samples would gain if the held columns were turned too.
    int parameters = 0;       ///< The complex ones that the past did not give.

    bool uses_spectra() const;
};

/// Climbs the likelihood of a window from a rough scene, within the span of its columns.
class Fit
{
public:
    Fit(const Window& window, Meter& meter, Transforms& transforms);

    /// What is known of the noise, for a scene with no floor.
    struct NoiseBounds {
        double most, measured;
    };

    Candidate run(const Scene& start, const NoiseBounds& noise, bool has_narrow_signals);

private:
    void listen();
    void converge(int degree);
    void choose_models(int degree);
    double step();
    void measure_spans();
    void disown_strays(const Scene& start);
    bool find_prefixes();
    bool use_spectra();
    void part_by_spectra();
    void turn_off_the_saddle();
    bool find_copies();
    bool part_gaussians_from_noise();
    void prove(bool with_clocks);
    bool bound_noise(const NoiseBounds& bounds);
    void assign_roles();
    bool is_entangled();
    double settle_leaks();
    Candidate result(bool is_proven);
    double structure_gain(int i);

    const Window& window_;
    Meter& meter_;
    Transforms& transforms_;
    Combiner combiner_;
    Scene scene_;
    double noise_doubt_ = 1; // how many times the scene's noise the true one may be
};

} // namespace amlss::linear
