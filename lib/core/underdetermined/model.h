// One hypothesis about the scene: a mixing matrix, and a prior on the sources.
#pragma once

#include "core/underdetermined/small_matrix.h"

#include <random>

namespace amlss::underdetermined
{

/// How a method wants to be run. Work is counted in passes of the model over one sample.
struct Plan {
    int frame;            ///< Samples from one update to the next.
    int margin;           ///< Samples needed on each side of a frame. With none, there is no lag.
    int shortest_window;  ///< A stream's first search waits for this many samples...
    int longest_window;   ///< ...and no search uses more.
    int attempts;         ///< After an upset, the search hurries until this many fail in a row.
    int effort;           ///< Work per input sample while an attempt runs.
    double memory;        ///< Samples over which the evidence is averaged.
    double upset_share;   ///< Of its peak: the gain falls this far only when the scene changes.
    double noise_floor;   ///< The least noise that the model allows, in scaled power.
    double lock_fit;      ///< The least fit at which the signals count as of its kind.
    double rival_margin;  ///< The gain by which a fresh start must beat the model in use.
    double staleness = 0; ///< The share of its gain that a model lacks on new samples.
    int symmetry;         ///< Turns of a source that its prior cannot tell apart; 0 for all.
    bool free_scale = false; ///< The prior leaves a source's size open too.
};

/// Sums over recent samples, from which the status follows.
struct Evidence {
    double count = 0;
    double log_likelihood = 0; ///< Without the terms in pi, which cancel in a gain.
    double leftover = 0; ///< Energy that the locally strongest source leaves, if the model knows.
    Small xx;
    PerSource recovered{}; ///< The energy of each source's estimate...
    PerSource missed{};    ///< ...and the expected energy of its error.

    /// The share of a source's power that its estimate misses, if the model is true.
    double error(int source) const
    {
        return (missed[source] + kTinyEnergy) / (missed[source] + recovered[source] + kTinyEnergy);
    }

    /// Fades these sums to the share `kept`, and adds `fresh`.
    void merge(double kept, const Evidence& fresh);
};

class Model
{
public:
    Model(int antennas, int sources, bool real, const Plan& plan);
    virtual ~Model() = default;

    /// Starts attempt number `attempt` at explaining `window`.
    virtual void begin(const Span& window, int attempt) = 0;

    /// Takes one short step of the attempt. Returns its work, or 0 once the attempt is over.
    virtual int refine(const Span& window) = 0;

    /// The evidence of the window on which the attempt has ended.
    virtual Evidence conclude(const Span& window) { return examine(window); }

    /// The evidence of `window` alone. Nothing is learned.
    virtual Evidence examine(const Span& window) = 0;

    /// Writes the sources from sample `first` of `frame` on. `out` has slack for a whole vector.
    /// Returns the evidence, which is whole only if `first` is 0.
    virtual Evidence separate(const Span& frame, int first, Outputs out) = 0;

    /// Follows the whole frame that was last separated.
    virtual void track(const Span& frame, bool frozen) = 0;

    /// The mixing in the units of the input.
    Small mixing() const { return unscaled_rows(mixing_, gains_); }

    /// The same with the sources' carriers, if the model has them.
    virtual Small mixing_at(int64_t /*time*/) const { return mixing(); }

    /// The size of the outputs, against the sources of unit power that the mixing is for.
    virtual double level() const { return 1; }

    /// A source's power over the noise's, after the array's gain.
    virtual double snr(int source, const Evidence&) const = 0;

    /// The share of error that the model expects in a source's estimate.
    virtual double error(int source, const Evidence& evidence) const
    {
        return evidence.error(source);
    }

    /// The share of a source's power that is shown to depart from its prior.
    virtual double misfit(int /*source*/) const { return 0; }

    /// Whether the evidence makes a better optimum unlikely.
    virtual bool certain(const Evidence&) const { return false; }

    /// Nats per sample by which the model beats a Gaussian with the samples' covariance.
    double gain(const Evidence& evidence) const;

    /// The gain that a fresh fit to `count` samples seldom exceeds by chance: a nat a parameter.
    double gain_by_chance(double count) const
    {
        return antennas * (2 * sources + antennas) / count;
    }

    /// Nats per sample by which that Gaussian beats noise that is independent between antennas.
    double coherence(const Evidence& evidence) const;

    /// The share of a Gaussian's variance that the model explains away, from 0 to 1.
    virtual double fit(const Evidence& evidence) const;

    /// The exponent of the noise's generalised Gaussian density.
    virtual double noise_shape() const { return 2; }

    /// Whether `other` was fitted to samples so much louder or softer that the gains no longer
    /// suit.
    bool outdated_by(const Model& other) const;

    /// The same, judged by recent samples.
    bool outdated_by(const Evidence& evidence) const;

    const Gains& gains() const { return gains_; }

    const int antennas, sources;
    const bool real;
    const Plan plan;

protected:
    /// Sets the gains from `window`, and returns the covariance of the scaled samples.
    Small measure(const Span& window);

    /// A random mixing that explains the share `explained` of `covariance`.
    Small random_mixing(const Small& covariance, double explained);

    /// Of unit variance; real if the signals are.
    Complex random_gaussian();

    /// From 0 to just under 1.
    double random_uniform() { return random_() / (random_.max() + 1.0); }

    /// The factor on each term of a complex Gaussian's log-density: a half for real signals.
    virtual double dimension() const { return real ? 0.5 : 1; }

    /// Of the Gaussian with the samples' covariance, or with its diagonal alone.
    double gaussian_log_likelihood(const Evidence& evidence, bool independent) const;

    Gains gains_;
    Small mixing_; ///< From sources to scaled samples.
    std::mt19937 random_;
};

} // namespace amlss::underdetermined
