#include "core/underdetermined/source_mixture.h"

namespace amlss::underdetermined
{

namespace
{
/// Nats below the peak of the broadest component: real signals have longer tails than any.
constexpr double kOutlierDepth = 30;

/// A component that holds fewer samples than this moves no parameter.
constexpr double kLeastCount = 1e-6;

template <int Antennas>
constexpr int kRoom = Antennas == Eigen::Dynamic ? kMostMixtureAntennas : Antennas;
template <int Antennas>
using Square = Eigen::Matrix<Complex, Antennas, Antennas, 0, kRoom<Antennas>, kRoom<Antennas>>;
template <int Antennas>
using Point = Eigen::Matrix<Complex, Antennas, 1, 0, kRoom<Antennas>, 1>;

/// One component's sums of 1, x and x x^H.
template <int Antennas>
struct ComponentSums {
    ComponentSums(const float* features, int antennas, bool real) : count(*features++)
    {
        const auto take = [&] {
            const double real_part = *features++;
            return Complex(real_part, real ? 0 : *features++);
        };
        x.resize(antennas);
        xx.resize(antennas, antennas);
        for (int a = 0; a < x.size(); ++a) {
            x[a] = take();
            for (int b = 0; b < a; ++b) {
                xx(a, b) = take();
                xx(b, a) = std::conj(xx(a, b));
            }
            xx(a, a) = *features++;
        }
    }

    const double count;
    Point<Antennas> x;
    Square<Antennas> xx;
};

/// Writes a Gaussian's log-density as a factor on each feature.
template <int Antennas>
void write_density(const Square<Antennas>& precision, const Point<Antennas>& centre,
                   double log_peak, bool real, float* factors)
{
    const double scale = real ? 0.5 : 1;
    const auto put = [&](Complex factor) {
        *factors++ = float(2 * scale * factor.real());
        if (!real)
            *factors++ = float(2 * scale * factor.imag());
    };
    const Point<Antennas> pull = precision.lazyProduct(centre);
    *factors++ = float(log_peak - scale * centre.dot(pull).real());
    for (int a = 0; a < centre.size(); ++a) {
        put(pull[a]);
        for (int b = 0; b < a; ++b)
            put(-precision(a, b));
        *factors++ = float(-scale * precision(a, a).real());
    }
}
} // namespace

SourceMixture::SourceMixture(int antennas, int sources, int states, bool real)
    : antennas_(antennas), num_features_(num_features(antennas, real))
{
    const int components = int(std::lround(std::pow(states, sources)));
    problem_.real = real;
    problem_.sources = sources;
    problem_.states = states;
    problem_.components = components;
    problem_.log_density.resize(components * num_features_);
    problem_.estimators.resize(components * sources * (1 + antennas));
    precisions_.resize(components * antennas * antennas);
    centres_.resize(components * antennas);
    doubts_.resize(components * sources);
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
    for (int k = 0; k < problem_.components; ++k)
        lowest_peak =
            std::min(lowest_peak, antennas_ == 2 ? set_component<2>(k, noise)
                                                 : set_component<Eigen::Dynamic>(k, noise));
    problem_.outlier_level = float(lowest_peak - kOutlierDepth);
}

/// Returns the log of the component's density at its peak.
template <int Antennas>
double SourceMixture::set_component(int component, const PerAntenna& noise)
{
    const int m = antennas_;
    Square<Antennas> covariance = Square<Antennas>::Zero(m, m);
    Point<Antennas> centre = Point<Antennas>::Zero(m);
    for (int a = 0; a < centre.size(); ++a)
        covariance(a, a) = noise[a];
    for (int i = 0; i < problem_.sources; ++i) {
        const State& state = state_of(component, i);
        const auto column = Point<Antennas>::Map(&mixing_(0, i), m);
        covariance += state.variance * column.lazyProduct(column.adjoint());
        centre += state.mean * column;
    }
    const Square<Antennas> half = whitener(covariance);
    const Square<Antennas> precision = half.adjoint().lazyProduct(half);
    Square<Antennas>::Map(&precisions_[component * m * m], m, m) = precision;
    Point<Antennas>::Map(&centres_[component * m], m) = centre;
    const double log_peak = -(problem_.real ? 0.5 : 1) * log_volume(half);
    write_density<Antennas>(precision, centre, log_peak, problem_.real,
                            &problem_.log_density[component * num_features_]);

    for (int i = 0; i < problem_.sources; ++i) {
        const State& state = state_of(component, i);
        const auto column = Point<Antennas>::Map(&mixing_(0, i), m);
        const Point<Antennas> filter = state.variance * precision.lazyProduct(column);
        problem_.estimators[estimator_index(component, i, 0)] =
            Sample(state.mean - filter.dot(centre));
        for (int a = 0; a < filter.size(); ++a)
            problem_.estimators[estimator_index(component, i, 1 + a)] =
                Sample(std::conj(filter[a]));
        doubts_[component * problem_.sources + i] =
            state.variance * (1 - filter.dot(column).real());
    }
    return log_peak;
}

void SourceMixture::sum_energies(const std::vector<float>& features, Small& xx,
                                 PerSource& sources) const
{
    xx.setZero(antennas_, antennas_);
    sources = {};
    for (int k = 0; k < problem_.components; ++k) {
        if (antennas_ == 2)
            add_energies<2>(k, &features[k * num_features_], xx, sources);
        else
            add_energies<Eigen::Dynamic>(k, &features[k * num_features_], xx, sources);
    }
}

template <int Antennas>
void SourceMixture::add_energies(int component, const float* features, Small& xx,
                                 PerSource& sources) const
{
    const int m = antennas_;
    const ComponentSums<Antennas> sums(features, m, problem_.real);
    Square<Antennas>::Map(xx.data(), m, m) += sums.xx;
    Point<Antennas> filter;
    filter.resize(m);
    for (int i = 0; i < problem_.sources; ++i) {
        const Complex offset = problem_.estimators[estimator_index(component, i, 0)];
        for (int a = 0; a < filter.size(); ++a)
            filter[a] = std::conj(problem_.estimators[estimator_index(component, i, 1 + a)]);
        const Point<Antennas> pull = sums.xx.lazyProduct(filter) + 2.0 * std::conj(offset) * sums.x;
        sources[i] += filter.dot(pull).real() +
                      sums.count * (std::norm(offset) + doubts_[component * problem_.sources + i]);
    }
}

void SourceMixture::differentiate(const std::vector<float>& features, MixtureSlopes& slopes) const
{
    slopes.mixing.setZero(antennas_, problem_.sources);
    slopes.mean = {};
    slopes.variance = {};
    slopes.count = {};
    slopes.noise = {};
    for (int i = 0; i < problem_.sources; ++i)
        slopes.column_information[i].setZero(antennas_, antennas_);
    for (int k = 0; k < problem_.components; ++k) {
        if (antennas_ == 2)
            add_slopes<2>(k, &features[k * num_features_], slopes);
        else
            add_slopes<Eigen::Dynamic>(k, &features[k * num_features_], slopes);
    }
}

template <int Antennas>
void SourceMixture::add_slopes(int component, const float* features, MixtureSlopes& slopes) const
{
    const int m = antennas_;
    const ComponentSums<Antennas> sums(features, m, problem_.real);
    const double count = sums.count;
    if (count < kLeastCount)
        return;
    const auto precision = Square<Antennas>::Map(&precisions_[component * m * m], m, m);
    const auto centre = Point<Antennas>::Map(&centres_[component * m], m);
    const Point<Antennas> offset = sums.x - count * centre;
    const Square<Antennas> scatter =
        sums.xx - offset.lazyProduct(centre.adjoint()) - centre.lazyProduct(sums.x.adjoint());

    // With r = precision (x - centre): the sums of r and of r r^H.
    const Point<Antennas> pull = precision.lazyProduct(offset);
    const Square<Antennas> half_spread = precision.lazyProduct(scatter);
    const Square<Antennas> spread = half_spread.lazyProduct(precision);
    for (int a = 0; a < pull.size(); ++a) {
        slopes.noise[a].surprise += spread(a, a).real();
        slopes.noise[a].precision += count * precision(a, a).real();
    }
    for (int i = 0; i < problem_.sources; ++i) {
        const State& state = state_of(component, i);
        const int q = state_index(component, i);
        const auto column = Point<Antennas>::Map(&mixing_(0, i), m);
        const Point<Antennas> seen = spread.lazyProduct(column);
        const Point<Antennas> expected = precision.lazyProduct(column);
        const double sharpness = column.dot(expected).real();
        Point<Antennas>::Map(&slopes.mixing(0, i), m) +=
            pull * std::conj(state.mean) + state.variance * (seen - count * expected);
        Square<Antennas>::Map(slopes.column_information[i].data(), m, m) +=
            count * (std::norm(state.mean) + state.variance * state.variance * sharpness) *
            precision;
        slopes.mean[i][q] += column.dot(pull);
        slopes.variance[i][q].surprise += column.dot(seen).real();
        slopes.variance[i][q].precision += count * sharpness;
        slopes.count[i][q] += count;
    }
}

} // namespace amlss::underdetermined
