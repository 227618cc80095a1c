#include "core/underdetermined/source_mixture.h"

namespace amlss::underdetermined
{

namespace
{
/// Nats below the peak of the broadest component: real signals have longer tails than any.
constexpr double kOutlierDepth = 30;

/// Where the product of coordinates i and j lies among the features.
int product_feature(int coordinates, int i, int j)
{
    return 1 + coordinates + std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j);
}
} // namespace

SourceMixture::SourceMixture(int antennas, int sources, int states, bool real) : antennas_(antennas)
{
    const int components = int(std::lround(std::pow(states, sources)));
    problem_.real = real;
    problem_.sources = sources;
    problem_.states = states;
    problem_.components = components;
    problem_.log_density.resize(components * num_features(coordinates()));
    problem_.estimators.resize(components * sources * (real ? 1 : 2) * (1 + coordinates()));
    problem_.doubts.resize(components * sources);
    precisions_.resize(components * antennas * antennas);
    centres_.resize(components * antennas);
    for (int component = 0; component < components; ++component)
        for (int i = 0, rest = component; i < sources; ++i, rest /= states)
            state_indices_.push_back(rest % states);
}

void SourceMixture::set(const Gains& gains, const Small& mixing, const States& states,
                        const PerAntenna& noise)
{
    problem_.gains = gains;
    mixing_ = mixing;
    states_ = states;
    double lowest_peak = HUGE_VAL;
    for (int k = 0; k < problem_.components; ++k) {
        Small weighted = mixing;
        Column centre = Column::Zero(antennas_);
        for (int i = 0; i < problem_.sources; ++i) {
            weighted.col(i) *= state_of(k, i).variance;
            centre += mixing.col(i) * state_of(k, i).mean;
        }
        Small covariance = outer(weighted, mixing);
        for (int a = 0; a < antennas_; ++a)
            covariance(a, a) += noise[a];
        const Small half = whitener(covariance), precision = inner(half, half);
        std::copy_n(precision.data(), precision.size(), &precisions_[k * precision.size()]);
        std::copy_n(centre.data(), antennas_, &centres_[k * antennas_]);
        const double log_peak = -(problem_.real ? 0.5 : 1) * log_volume(half);
        lowest_peak = std::min(lowest_peak, log_peak);
        write_density(k, precision, centre, log_peak);
        write_estimators(k, precision, centre);
    }
    problem_.outlier_level = float(lowest_peak - kOutlierDepth);
}

void SourceMixture::write_density(int component, const Small& precision, const Column& centre,
                                  double log_peak)
{
    const double scale = problem_.real ? 0.5 : 1;
    const Column pull = precision.lazyProduct(centre);
    float* next = &problem_.log_density[component * num_features(coordinates())];
    *next++ = float(log_peak - scale * centre.dot(pull).real());
    for (int c = 0; c < coordinates(); ++c)
        *next++ = float(2 * scale * (c < antennas_ ? pull[c].real() : pull[c - antennas_].imag()));
    for (int i = 0; i < coordinates(); ++i) {
        for (int j = 0; j <= i; ++j) {
            const Complex entry = precision(i % antennas_, j % antennas_);
            const bool same_part = (i < antennas_) == (j < antennas_);
            *next++ = float(-scale * (i == j ? 1 : 2) * (same_part ? entry.real() : entry.imag()));
        }
    }
}

void SourceMixture::write_estimators(int component, const Small& precision, const Column& centre)
{
    const Small matched = inner(mixing_, precision);
    const int parts = problem_.real ? 1 : 2, row = 1 + coordinates();
    for (int i = 0; i < problem_.sources; ++i) {
        const State& state = state_of(component, i);
        const int index = component * problem_.sources + i;
        float* const factors = &problem_.estimators[index * parts * row];
        const auto write = [&](int feature, Complex factor) {
            factors[feature] = float(factor.real());
            if (parts == 2)
                factors[row + feature] = float(factor.imag());
        };
        Complex offset = state.mean, determined = 0;
        for (int a = 0; a < antennas_; ++a) {
            const Complex weight = state.variance * matched(i, a);
            offset -= weight * centre[a];
            determined += weight * mixing_(a, i);
            write(1 + a, weight);
            if (parts == 2)
                write(1 + antennas_ + a, weight * Complex(0, 1));
        }
        write(0, offset);
        problem_.doubts[index] = float(state.variance * (1 - determined.real()));
    }
}

void SourceMixture::read_moments(const float* features, Column& first, Small& second) const
{
    const int m = antennas_;
    const auto entry = [&](int i, int j) {
        return double(features[product_feature(coordinates(), i, j)]);
    };
    first.resize(m);
    second.resize(m, m);
    for (int a = 0; a < m; ++a) {
        first[a] = Complex(features[1 + a], problem_.real ? 0 : features[1 + m + a]);
        for (int b = 0; b < m; ++b)
            second(a, b) = problem_.real ? entry(a, b)
                                         : Complex(entry(a, b) + entry(m + a, m + b),
                                                   entry(m + a, b) - entry(a, m + b));
    }
}

Small SourceMixture::scatter(const std::vector<float>& features) const
{
    Small sum = Small::Zero(antennas_, antennas_), second;
    Column first;
    for (int k = 0; k < problem_.components; ++k) {
        read_moments(&features[k * num_features(coordinates())], first, second);
        sum += second;
    }
    return sum;
}

void SourceMixture::differentiate(const std::vector<float>& features, MixtureSlopes& slopes) const
{
    const int m = antennas_;
    slopes.mixing.setZero(m, problem_.sources);
    slopes.mean = {};
    slopes.variance = {};
    slopes.count = {};
    slopes.noise = {};
    for (int i = 0; i < problem_.sources; ++i)
        slopes.column_information[i].setZero(m, m);
    Column first;
    Small second;
    for (int k = 0; k < problem_.components; ++k) {
        const float* const sums = &features[k * num_features(coordinates())];
        const double count = sums[0];
        if (count < 1e-6)
            continue;
        read_moments(sums, first, second);
        const Small precision = Eigen::Map<const Eigen::MatrixXcd>(&precisions_[k * m * m], m, m);
        const Column centre = Eigen::Map<const Eigen::VectorXcd>(&centres_[k * m], m);
        const Column offset = first - count * centre;
        second -= offset.lazyProduct(centre.adjoint()) + centre.lazyProduct(first.adjoint());

        // With r = precision (x - centre): the sums of r, of r r^H, and their products with A.
        const Column pull = precision.lazyProduct(offset);
        const Small spread = product(product(precision, second), precision);
        const Small seen = product(spread, mixing_), expected = product(precision, mixing_);
        for (int a = 0; a < m; ++a) {
            slopes.noise[a].surprise += spread(a, a).real();
            slopes.noise[a].precision += count * precision(a, a).real();
        }
        for (int i = 0; i < problem_.sources; ++i) {
            const State& state = state_of(k, i);
            const int q = state_index(k, i);
            const double sharpness = mixing_.col(i).dot(expected.col(i)).real();
            slopes.mixing.col(i) += pull * std::conj(state.mean) +
                                    state.variance * (seen.col(i) - count * expected.col(i));
            slopes.column_information[i] +=
                count * (std::norm(state.mean) + state.variance * state.variance * sharpness) *
                precision;
            slopes.mean[i][q] += mixing_.col(i).dot(pull);
            slopes.variance[i][q].surprise += mixing_.col(i).dot(seen.col(i)).real();
            slopes.variance[i][q].precision += count * sharpness;
            slopes.count[i][q] += count;
        }
    }
}

} // namespace amlss::underdetermined
