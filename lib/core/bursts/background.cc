#include "core/bursts/background.h"

#include "core/bursts/sample_loops.h"
#include "core/numerics/eigenvectors.h"

#include <numeric>

namespace amlss::bursts
{

namespace
{
/// Acquisition looks at this many steps, and starts from this share of them.
constexpr Time kMostSteps = 1024;
constexpr double kQuietSteps = 0.02;

/// If under this share of the steps are quiet, even those may hold pulses. It then looks between
/// the pulses: at so many single samples for each antenna, starting from this share of them.
constexpr double kCrowded = 0.25, kSingleSamples = 256, kQuietSamples = 0.2;

/// The noise's span is measured on this many steps.
constexpr size_t kSpanSteps = 32;

/// Each choice of quiet steps improves the next; this many settle it.
constexpr int kRounds = 6;

/// Samples for each antenna: between updates, and in all. The second leaves errors of 2%.
constexpr double kUpdateSamples = 512, kMemorySamples = 4096;

/// No direction counts as quieter than this share of the whole: floats resolve no more.
constexpr double kFloor = 1e-11;

/// Noise that is mostly rounded to zero leaves quiet steps within this ratio of the rounding's.
constexpr double kCoarse = 1000;

/// Where there is no noise at all, the signals are taken to be this far above it.
constexpr double kNoiselessRatio = 1e8;

Square whitening_of(const Square& covariance)
{
    const Eigen::Index size = covariance.rows();
    const double floor = kFloor * covariance.trace().real() + 1e-100;
    const Square floored = covariance + floor * Square::Identity(size, size);
    Square whitening = Square::Zero(size, size);
    linear::whiten(floored, whitening);
    return whitening;
}

Square inverse(const Square& covariance)
{
    const Square whitening = whitening_of(covariance);
    return whitening.lazyProduct(whitening.adjoint());
}

/// Whether some direction has clearly less power than it had.
bool has_fallen(const Square& now, const Square& before)
{
    return trace_of_product(inverse(now), before) > 1.2 * now.rows() + 1;
}

/// A stretch that an outage cuts into would pass for the quietest.
bool is_whole(const History& history, Stretch stretch)
{
    return !history.is_blank({stretch.first, stretch.first + kStep / 4}) &&
           !history.is_blank({stretch.last - kStep / 4, stretch.last});
}

/// Fits a mean and a covariance to the quietest of some equal stretches: those of the minimum
/// covariance determinant, and then all that are like them.
class QuietFit
{
public:
    /// With `known_mean`, only the covariance is fitted.
    QuietFit(const History& history, const std::vector<Time>& starts, Time length, double share,
             const Column* known_mean = nullptr)
        : antennas_(history.antennas()), means_(antennas_, starts.size()),
          moments_(antennas_ * antennas_, starts.size()), order_(starts.size()),
          energies_(starts.size()), known_mean_(known_mean), starts_(starts), length_(length)
    {
        Square sums;
        for (size_t k = 0; k < starts.size(); ++k) {
            const Stretch stretch{starts[k], starts[k] + length};
            history.moments(stretch, sums);
            moments_.col(k) = sums.reshaped() / length;
            means_.col(k) = history.mean(stretch);
        }
        std::iota(order_.begin(), order_.end(), 0);
        fewest_ = std::min<size_t>(
            starts.size(), std::max<double>(share * starts.size(), 16 * antennas_ / length) + 1);
        fit(starts.size());
        for (int round = 0; round < kRounds; ++round)
            choose(fewest_, 0);
        grow(1);
    }

    /// Takes in all the stretches that are like the chosen ones. One direction has this `span`.
    void grow(double span)
    {
        const double slow = std::min<double>(span, length_) - 1;
        for (size_t round = 0, before = 0; round < 2 * kRounds && count_ > before * 1.01; ++round) {
            before = count_;
            const double usual = rank * (1 + antennas_ / double(count_ * length_));
            choose(fewest_, usual + std::sqrt(linear::kSurprise * (usual + slow) / length_) +
                                linear::kSurprise * slow / length_);
        }
        chosen.clear();
        for (size_t k = 0; k < count_; ++k)
            chosen.push_back(starts_[order_[k]]);
        std::sort(chosen.begin(), chosen.end());
    }

    Column mean;
    Square covariance, precision;
    double rank;
    std::vector<Time> chosen;

private:
    /// Fits the first `count` in the order.
    void fit(size_t count)
    {
        count_ = count;
        mean = Column::Zero(antennas_);
        covariance = Square::Zero(antennas_, antennas_);
        for (size_t k = 0; k < count; ++k) {
            mean += means_.col(order_[k]);
            covariance.reshaped() += moments_.col(order_[k]);
        }
        mean /= double(count);
        covariance /= double(count);
        add_outer(covariance, mean, -1);
        if (known_mean_) {
            add_outer(covariance, mean - *known_mean_, 1);
            mean = *known_mean_;
        }
        precision = inverse(covariance);
        rank = trace_of_product(precision, covariance);
    }

    /// Fits those whose energy against the last fit is below `limit`, or else the `fewest` lowest.
    void choose(size_t fewest, double limit)
    {
        const Column pull = times(precision, mean);
        const double offset = inner(pull, mean).real();
        for (size_t k = 0; k < energies_.size(); ++k)
            energies_[k] = real_inner(precision.data(), &moments_(0, k), precision.size()) -
                           2 * real_inner(pull.data(), &means_(0, k), antennas_) + offset;
        const size_t below = std::partition(order_.begin(), order_.end(),
                                            [&](size_t k) { return energies_[k] < limit; }) -
                             order_.begin();
        if (below < fewest)
            std::nth_element(order_.begin(), order_.begin() + fewest - 1, order_.end(),
                             [&](size_t a, size_t b) { return energies_[a] < energies_[b]; });
        fit(std::max(below, fewest));
    }

    const int antennas_;
    Matrix means_, moments_;
    std::vector<size_t> order_;
    std::vector<double> energies_;
    const Column* known_mean_;
    const std::vector<Time> starts_;
    const Time length_;
    size_t fewest_, count_ = 0;
};

/// The squared correlation at lag 1 of a beam on the chosen steps.
double smoothness_along(Column weights, const History& history, const QuietFit& steps)
{
    const size_t count = std::min(steps.chosen.size(), kSpanSteps);
    kernels::Planes beam;
    beam.reserve(1, 2 * kStep);
    // Far below the outputs' limit, even with the DC.
    weights /= std::sqrt(inner(weights, times(steps.covariance, weights)).real()) +
               std::abs(inner(weights, steps.mean)) + 1e-100;
    const Sample offset(inner(weights, steps.mean));
    Complex lagged = 0;
    double energy = 1e-30;
    for (size_t k = 0; k < count; ++k) {
        const Time first = steps.chosen[k * steps.chosen.size() / count];
        const kernels::Plane y = beam[0];
        history.form_beam(weights, {first, first + kStep}, y, 0);
        for (Time t = 0; t < kStep; ++t)
            y.re[t] -= offset.real(), y.im[t] -= offset.imag();
        lagged += lagged_sum(y, y, 1, kStep);
        energy +=
            (lagged_sum(y, y, 0, kStep - 1) + lagged_sum(from(y, 1), from(y, 1), 0, kStep - 1))
                .real() /
            2;
    }
    return std::norm(lagged / energy);
}

/// The power of the error in rounding the samples to their resolution.
double rounding_noise(const History& history, const std::vector<Time>& steps)
{
    double resolution = INFINITY;
    for (size_t k = 0; k < steps.size(); k += 1 + steps.size() / kSpanSteps)
        resolution = std::min<double>(resolution, history.resolution({steps[k], steps[k] + kStep}));
    return resolution * resolution / 6;
}

/// That of the loudest direction, which is an interferer's if there is one.
double interferer_span(const History& history, const QuietFit& steps)
{
    Eigen::Index loudest;
    steps.covariance.diagonal().real().maxCoeff(&loudest);
    return linear::span_of(smoothness_along(steps.covariance.col(loudest), history, steps));
}

/// That of the typical direction.
double noise_span(const History& history, const QuietFit& steps)
{
    const Square whitening = whitening_of(steps.covariance);
    double smoothness = 0;
    for (int k = 0; k < history.antennas(); ++k)
        smoothness += smoothness_along(whitening.col(k), history, steps);
    return linear::span_of(smoothness / history.antennas());
}
} // namespace

Background::Background(int antennas) : antennas_(antennas), dc_(Column::Zero(antennas))
{
    adopt(Square::Identity(antennas, antennas), 1);
    clear_idle();
}

bool Background::acquire(const History& history, Stretch stretch, const Column& removed)
{
    std::vector<Time> starts;
    size_t blanks = 0, blanks_between = 0;
    const Time stride = kStep * (1 + (stretch.length() - 1) / (kStep * kMostSteps));
    for (Time first = stretch.first; first + kStep <= stretch.last; first += stride)
        if (is_whole(history, {first, first + kStep})) {
            blanks_between += starts.empty() ? 0 : blanks;
            starts.push_back(first);
            blanks = 0;
        } else
            ++blanks;
    if (starts.empty())
        return false;
    QuietFit steps(history, starts, kStep, kQuietSteps);
    for (size_t before = 0; steps.chosen.size() > before * 1.01;) {
        before = steps.chosen.size();
        steps.grow(interferer_span(history, steps));
    }
    if (removed.isZero(0))
        rounding_ = rounding_noise(history, starts);
    const auto powers = steps.covariance.diagonal().real().array();
    const bool has_blanks = Time(starts.size()) < stretch.length() / stride;
    const bool is_noiseless =
        has_blanks && (steps.rank < (powers > 0).count() - 0.5 ||
                       (blanks_between > starts.size() && kCoarse * rounding_ > powers.minCoeff()));
    if (is_noiseless) { // so these steps are packets
        dc_ = removed;
        span_ = 1;
        adopt(Square::Identity(antennas_, antennas_) * powers.mean() / kNoiselessRatio,
              kMemorySamples * antennas_);
    } else {
        dc_ = removed + steps.mean;
        span_ = noise_span(history, steps);
        adopt(steps.covariance, steps.chosen.size() * kStep);
        if (steps.chosen.size() < kCrowded * starts.size())
            look_between_pulses(history, steps.chosen, steps.mean);
    }
    clear_idle();
    return true;
}

void Background::look_between_pulses(const History& history, const std::vector<Time>& steps,
                                     const Column& mean)
{
    std::vector<Time> starts;
    const double count = steps.size() * kStep;
    for (double k = 0; k < count; k += std::max(count / (kSingleSamples * antennas_), 1.0))
        starts.push_back(steps[size_t(k) / kStep] + size_t(k) % kStep);
    const QuietFit samples(history, starts, 1, kQuietSamples, &mean);
    if (samples.rank > trace_of_product(inverse(measured_), measured_) - 0.5 &&
        has_fallen(samples.covariance, measured_))
        adopt(samples.covariance, samples.chosen.size());
}

void Background::add_idle(const History& history, Stretch stretch)
{
    if (!is_whole(history, stretch))
        return;
    Square sums;
    history.moments(stretch, sums);
    idle_moments_ += sums;
    idle_sum_ += history.mean(stretch) * double(stretch.length());
    idle_count_ += stretch.length();
    if (idle_count_ < kUpdateSamples * antennas_ * span_)
        return;
    const Column mean = idle_sum_ / idle_count_;
    const Square latest = idle_moments_ / idle_count_; // with the mean, which may be a slow tone
    const double old =
        has_fallen(latest, measured_) ? 0 : std::min(count_, kMemorySamples * antennas_ * span_);
    const double share = idle_count_ / (old + idle_count_);
    dc_ += share * mean;
    adopt(measured_ + share * (latest - measured_), old + idle_count_);
    clear_idle();
}

void Background::adopt(const Square& measured, double count)
{
    // Few samples make some directions seem quieter than they are, by up to this.
    const double doubt = std::pow(1 - std::sqrt(antennas_ / (count / span_ + 2 * antennas_)), -2);
    measured_ = measured;
    count_ = count;
    covariance_ = doubt * measured_;
    for (int k = 0; k < antennas_; ++k)
        covariance_(k, k) = std::max(covariance_(k, k).real(), rounding_);
    precision_ = inverse(covariance_);
    energy_ = std::max(trace_of_product(precision_, measured_), 1.0);
    ++version_;
}

void Background::clear_idle()
{
    idle_moments_ = Square::Zero(antennas_, antennas_);
    idle_sum_ = Column::Zero(antennas_);
    idle_count_ = 0;
}

} // namespace amlss::bursts
