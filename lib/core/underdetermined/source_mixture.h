#pragma once

#include "core/underdetermined/mixture_kernel.h"
#include "core/underdetermined/small_matrix.h"

namespace amlss::underdetermined
{

/// One Gaussian of a source's prior.
struct State {
    Complex mean;
    double variance;
};
using States = Table<State, kMostSources, kMostStates>;

/// The log-likelihood's derivatives, by the conjugate where the parameter is complex, and their
/// expected curvatures. For real signals all of these are twice the true figures, but for those
/// by the mixing and the means, which are the plain derivatives.
struct MixtureSlopes {
    /// A variance's derivative is `surprise - precision`.
    struct OfVariance {
        double surprise, precision;
    };
    Small mixing;
    std::array<Small, kMostSources> column_information;
    /// Its curvature is the variance's `precision`.
    Table<Complex, kMostSources, kMostStates> mean;
    Table<OfVariance, kMostSources, kMostStates> variance;
    Table<double, kMostSources, kMostStates> count;
    std::array<OfVariance, kMostMixtureAntennas> noise;
};

/// x = A s + Gaussian noise, independent between antennas, with each source a mixture of Gaussians.
/// The sources are integrated out exactly, which leaves the samples a mixture of Gaussians too.
class SourceMixture
{
public:
    SourceMixture(int antennas, int sources, int states, bool real);

    void set(const Gains& gains, const Small& mixing, const States& states,
             const PerAntenna& noise);

    const MixtureProblem& problem() const { return problem_; }

    /// From the kernel's sums of features.
    void differentiate(const std::vector<float>& features, MixtureSlopes& slopes) const;

    /// The same sums give that of x x^H, and each source's expected energy.
    void sum_energies(const std::vector<float>& features, Small& xx, PerSource& sources) const;

private:
    const State& state_of(int component, int source) const
    {
        return states_[source][state_index(component, source)];
    }
    int state_index(int component, int source) const
    {
        return state_indices_[component * problem_.sources + source];
    }
    int estimator_index(int component, int source, int term) const
    {
        return (source * (1 + antennas_) + term) * problem_.components + component;
    }

    // `Antennas` is their number, or Eigen::Dynamic for any.
    template <int Antennas>
    double set_component(int component, const PerAntenna& noise);
    template <int Antennas>
    void add_slopes(int component, const float* features, MixtureSlopes& slopes) const;
    template <int Antennas>
    void add_energies(int component, const float* features, Small& xx, PerSource& sources) const;

    const int antennas_, num_features_;
    MixtureProblem problem_;
    Small mixing_;
    States states_;
    std::vector<int> state_indices_;
    std::vector<Complex> precisions_, centres_; ///< Of the samples, for each component.
    std::vector<double> doubts_;                ///< Components x sources: the posterior variances.
};

} // namespace amlss::underdetermined
