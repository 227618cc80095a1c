// Detects all symbols in an excerpt, and measures how the scene should change to fit them.
#pragma once

#include "core/underdetermined/shaped/excerpt.h"
#include "core/underdetermined/shaped/scene.h"
#include "core/underdetermined/shaped/trellis.h"

namespace amlss::shaped
{

/// The least-squares change of one transmitter.
struct Correction {
    Vector column; ///< Apart from its common phase.
    double phase, frequency, instant, period;
};

/// What the symbols of an excerpt say about a scene.
struct Reading {
    std::vector<Correction> corrections;
    std::vector<double> variances;    ///< Of each transmitter's symbols, on average.
    std::vector<double> correlations; ///< Squared, between its successive symbols.
    Matrix noise;
    Vector offset;
    double misfit = 0;     ///< The nats per symbol period that the corrections would gain.
    double likelihood = 0; ///< In nats per symbol period, up to a constant.
};

class Detector
{
public:
    explicit Detector(const Modulation& modulation) : modulation_(modulation) {}

    /// Refers the scene to the excerpt's centre. The corrections rest on symbols that are drawn
    /// from the posterior, since the likeliest ones would also fit a part of the noise.
    Reading read(const Excerpt& excerpt, Scene& scene, int width);

    /// After `read`: makes `waves` and `residual` those of the symbols' posterior means.
    void soften(const Excerpt& excerpt, const Scene& scene);

    /// After `read`: whether a transmitter's symbols only repeat another's, as an echo's do, or
    /// their own last, as a tone's do.
    bool is_repetition(const Scene& scene, int index) const;

    /// The residual with one transmitter put back.
    Samples alone(const Excerpt& excerpt, const Scene& scene, int index) const;

    /// The covariance of samples that have the excerpt's rows, behind the matched filter.
    Matrix covariance(const Excerpt& excerpt, const Samples& samples) const;

    /// Each transmitter's pulses without its carrier, and what is left of the excerpt.
    const Samples& waves() const { return waves_; }
    const Samples& residual() const { return residual_; }

private:
    void place_symbols(const Excerpt& excerpt, Scene& scene);
    void detect(const Excerpt& excerpt, const Scene& scene, const Matrix& beams, int width);
    void pose(const Excerpt& excerpt, const Scene& scene, const Matrix& gram, double loading);
    void fill_gram(const Excerpt& excerpt, const Scene& scene, int later, int earlier,
                   Complex gain);
    void cancel(const Excerpt& excerpt, const Scene& scene, const Samples& symbols);
    const Sample* listen(const Excerpt& excerpt, const Transmitter& transmitter,
                         const Vector& beam);
    void measure(const Excerpt& excerpt, const Scene& scene, const Vector& beam, int index,
                 Reading& reading);

    const Modulation& modulation_;
    Trellis trellis_;
    std::vector<Instants> instants_; ///< Of each transmitter's symbols, in rows of the excerpt.
    std::vector<int> ranks_;         ///< Each one's place in time within a symbol period.
    Samples drawn_, means_, waves_, residual_;
    Eigen::VectorXcf line_;
};

/// Moves the scene by `step` times the reading's corrections, and takes its noise.
void correct(Scene& scene, const Reading& reading, double step, const Modulation& modulation);

} // namespace amlss::shaped
