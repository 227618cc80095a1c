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
    Table<Complex, kMostSources, kMostStates>
        mean; ///< Its curvature is the variance's `precision`.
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
    int coordinates() const { return problem_.real ? antennas_ : 2 * antennas_; }

    /// From the kernel's sums of features, or an average of them.
    void differentiate(const std::vector<float>& features, MixtureSlopes& slopes) const;

    /// The sum of x x^H in the kernel's sums of features.
    Small scatter(const std::vector<float>& features) const;

private:
    const State& state_of(int component, int source) const
    {
        return states_[source][state_index(component, source)];
    }
    int state_index(int component, int source) const
    {
        return state_indices_[component * problem_.sources + source];
    }
    void write_density(int component, const Small& precision, const Column& centre,
                       double log_peak);
    void write_estimators(int component, const Small& precision, const Column& centre);
    void read_moments(const float* features, Column& first, Small& second) const;

    const int antennas_;
    MixtureProblem problem_;
    Small mixing_;
    States states_;
    std::vector<int> state_indices_;
    std::vector<Complex> precisions_, centres_; ///< Of the samples, for each component.
};

} // namespace amlss::underdetermined
