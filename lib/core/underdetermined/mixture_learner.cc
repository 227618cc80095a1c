#include "core/underdetermined/mixture_learner.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kStep = 0.6;            // all parameters move at once, and their effects overlap
constexpr double kLargestTurn = 0.2;     // radians: the likelihood is quadratic no further
constexpr double kLargestRatio = 2;      // of a variance's change, for the same reason
constexpr double kHandedShare = 0.05;    // of the sources' floors in one step: the states keep pace
constexpr double kWhiteEnough = 0.95;    // of white noise, that the columns must be able to make
constexpr double kLeastWeight = 0.01;    // a state that dies out cannot come back
constexpr double kLeastPrecision = 1e-3; // holds a variance that no sample speaks of
constexpr double kSpikyRatio = 6;        // between a spiky start's variances, as speech has them
constexpr double kDiscreteVariance = 0.3; // of a discrete start's states, so that they overlap
constexpr double kRingRadius = 0.85; // their means hold about the rest of the power, on a ring...
constexpr double kLineReach = 1.2;   // ...or along a line

/// Moves a variance towards its fixed point. `precision` gathers the curvature.
double stepped_variance(double variance, const MixtureSlopes::OfVariance& slope, double kept,
                        double& precision)
{
    precision = kept * precision + slope.precision;
    const double ratio = 1 + (slope.surprise - slope.precision) / (precision + kLeastPrecision);
    return std::max(variance * std::pow(std::clamp(ratio, 1 / kLargestRatio, kLargestRatio), kStep),
                    MixtureLearner::kLeastVariance);
}
} // namespace

MixtureLearner::MixtureLearner(int antennas, int sources, int num_states, bool real)
    : antennas_(antennas), sources_(sources), num_states_(num_states), real_(real)
{
}

void MixtureLearner::start(const Small& mixing, const std::array<bool, kMostSources>& spiky)
{
    mixing_ = mixing;
    noise_.fill(kNoiseAtStart);
    for (int i = 0; i < sources_; ++i) {
        const double power = mixing_.col(i).squaredNorm() / column_power();
        mixing_.col(i) /= std::sqrt(power);
        column_information_[i].setZero(antennas_, antennas_);
        for (int q = 0; q < num_states_; ++q) {
            states_[i][q] = spiky[i] ? spiky_state(q, power) : discrete_state(q, power);
            weights_[i][q] = 1.f / num_states_;
        }
    }
}

State MixtureLearner::spiky_state(int q, double power) const
{
    const double sum = (std::pow(kSpikyRatio, num_states_) - 1) / (kSpikyRatio - 1);
    return {0, power * num_states_ * std::pow(kSpikyRatio, q) / sum};
}

State MixtureLearner::discrete_state(int q, double power) const
{
    const Complex place = real_ ? Complex(kLineReach * (2.0 * q / (num_states_ - 1) - 1))
                                : std::polar(kRingRadius, 2 * M_PI * q / num_states_);
    return {std::sqrt(power) * place, kDiscreteVariance * power};
}

void MixtureLearner::step(const MixtureSlopes& slopes, double kept_of_priors,
                          double kept_of_columns)
{
    for (int i = 0; i < sources_; ++i) {
        turn_column(slopes, i, kept_of_columns);
        move_states(slopes, i, kept_of_priors);
    }
    move_noise(slopes, kept_of_priors);
    if (sources_ > antennas_) {
        hand_floors_to_noise(kHandedShare * (1 - kept_of_priors));
        centre_sources();
    }
}

void MixtureLearner::fade_columns(double kept)
{
    for (int i = 0; i < sources_; ++i)
        column_information_[i] *= kept;
}

/// The states carry a source's scale and phase, so the step is across the column.
void MixtureLearner::turn_column(const MixtureSlopes& slopes, int source, double kept)
{
    Small& gathered = column_information_[source];
    gathered = kept * gathered + slopes.column_information[source];
    Small information = gathered;
    information.diagonal().array() += 1;
    const Small covariance = inverse(information);
    const Column column = mixing_.col(source), along = covariance.lazyProduct(column);
    Column change = covariance.lazyProduct(slopes.mixing.col(source));
    change -= along * (column.dot(change) / column.dot(along));
    change *= kStep / std::max(1.0, kStep * change.norm() / (kLargestTurn * column.norm()));
    mixing_.col(source) = (column + change).normalized() * std::sqrt(column_power());
}

void MixtureLearner::move_states(const MixtureSlopes& slopes, int source, double kept)
{
    double count = kTinyEnergy;
    for (int q = 0; q < num_states_; ++q)
        count += slopes.count[source][q];
    for (int q = 0; q < num_states_; ++q) {
        State& state = states_[source][q];
        double& precision = state_precision_[source][q];
        state.variance =
            stepped_variance(state.variance, slopes.variance[source][q], kept, precision);
        state.mean += kStep * slopes.mean[source][q] / (precision + 1);
        const double weight =
            kLeastWeight + (1 - num_states_ * kLeastWeight) * slopes.count[source][q] / count;
        weights_[source][q] = float(kept * weights_[source][q] + (1 - kept) * weight);
    }
}

/// With more sources than antennas the noises cannot be told from the sources, so they stay
/// equal.
void MixtureLearner::move_noise(const MixtureSlopes& slopes, double kept)
{
    MixtureSlopes::OfVariance pooled{};
    for (int a = 0; a < antennas_; ++a) {
        pooled.surprise += slopes.noise[a].surprise;
        pooled.precision += slopes.noise[a].precision;
    }
    for (int a = 0; a < antennas_; ++a)
        noise_[a] = stepped_variance(noise_[a], sources_ > antennas_ ? pooled : slopes.noise[a],
                                     kept, noise_precision_[a]);
}

/// Where the columns' a a^H add up to white noise, a variance that all states share could as
/// well be noise, and the likelihood cannot tell. Sources seldom have such a floor, so it is noise.
void MixtureLearner::hand_floors_to_noise(double share)
{
    const Small gram = inner(mixing_, mixing_);
    Small overlaps = gram.cwiseAbs2().cast<Complex>();
    overlaps.diagonal() *= 1 + kLeastVariance;
    const Small parts = product(inverse(overlaps), gram.diagonal());
    if (parts.real().sum() * column_power() < kWhiteEnough * antennas_)
        return;
    double handed = HUGE_VAL;
    for (int i = 0; i < sources_; ++i)
        for (int q = 0; q < num_states_ && parts(i, 0).real() > 0; ++q)
            handed = std::min(handed, share * (states_[i][q].variance - kLeastVariance) /
                                          parts(i, 0).real());
    for (int a = 0; a < antennas_; ++a)
        noise_[a] += handed;
    for (int i = 0; i < sources_; ++i)
        for (int q = 0; q < num_states_; ++q)
            states_[i][q].variance -= handed * parts(i, 0).real();
}

/// Removes the part of the sources' means that the antennas cannot see.
void MixtureLearner::centre_sources()
{
    Small means = Small::Zero(sources_, 1);
    for (int i = 0; i < sources_; ++i)
        for (int q = 0; q < num_states_; ++q)
            means(i, 0) += double(weights_[i][q]) * states_[i][q].mean;
    const Small seen =
        inner(mixing_, product(inverse(outer(mixing_, mixing_)), product(mixing_, means)));
    for (int i = 0; i < sources_; ++i)
        for (int q = 0; q < num_states_; ++q)
            states_[i][q].mean += seen(i, 0) - means(i, 0);
}

} // namespace amlss::underdetermined
