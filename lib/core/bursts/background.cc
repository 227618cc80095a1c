#include "core/bursts/background.h"

#include "core/numerics/eigenvectors.h"

#include <numeric>

namespace amlss::bursts
{

namespace
{
/// Acquisition looks at this many steps, and starts from this share of them.
constexpr Time kMostSteps = 1024;
constexpr double kQuietShare = 0.02;

/// Each choice of quiet steps improves the next; this many settle it.
constexpr int kRounds = 6;

/// Samples for each antenna: between updates, and in all. The second leaves errors of 2%.
constexpr double kUpdateSamples = 512, kMemorySamples = 4096;

/// No direction counts as quieter than this share of the whole: floats resolve no more.
constexpr double kFloor = 1e-11;

/// Where there is no noise at all, the signals are taken to be this far above it.
constexpr double kNoiselessRatio = 1e8;

Square inverse(const Square& covariance)
{
    const Eigen::Index size = covariance.rows();
    const double floor = kFloor * covariance.trace().real() + 1e-100;
    const Square floored = covariance + floor * Square::Identity(size, size);
    Square whitening = Square::Zero(size, size);
    linear::whiten(floored, whitening);
    return whitening.lazyProduct(whitening.adjoint());
}

/// The steps of a stretch that are not blank, each with its mean and mean x x^H.
struct Steps {
    Steps(const History& history, Stretch stretch) : antennas(history.antennas())
    {
        const Time stride = kStep * (1 + (stretch.length() - 1) / (kStep * kMostSteps));
        means.resize(antennas, kMostSteps);
        moments.resize(antennas * antennas, kMostSteps);
        Square sums;
        for (Time first = stretch.first; first + kStep <= stretch.last; first += stride) {
            const Stretch step{first, first + kStep};
            // A step that an outage cuts into would pass for the quietest.
            if (history.is_blank({first, first + kStep / 4}) ||
                history.is_blank({step.last - kStep / 4, step.last})) {
                has_blanks = true;
                continue;
            }
            history.moments(step, sums);
            moments.col(order.size()) = sums.reshaped() / kStep;
            means.col(order.size()) = history.mean(step);
            order.push_back(order.size());
        }
        energies.resize(order.size());
    }

    /// Fits `mean` and `covariance` to the first `count` steps in the order.
    void fit(size_t count)
    {
        mean.setZero(antennas);
        covariance.setZero(antennas, antennas);
        for (size_t k = 0; k < count; ++k) {
            mean += means.col(order[k]);
            covariance.reshaped() += moments.col(order[k]);
        }
        mean /= double(count);
        covariance /= double(count);
        add_outer(covariance, mean, -1);
    }

    /// Finds each step's energy against that fit, and returns what a like step would have.
    double weigh()
    {
        const Square precision = inverse(covariance);
        const Column pull = times(precision, mean);
        const double offset = inner(pull, mean).real();
        for (size_t k = 0; k < energies.size(); ++k)
            energies[k] = inner(precision.data(), &moments(0, k), precision.size()).real() -
                          2 * inner(pull.data(), &means(0, k), antennas).real() + offset;
        return trace_of_product(precision, covariance);
    }

    void put_first_the_quietest(size_t count)
    {
        std::nth_element(order.begin(), order.begin() + count - 1, order.end(),
                         [&](size_t a, size_t b) { return energies[a] < energies[b]; });
    }

    size_t put_first_those_below(double limit)
    {
        return std::partition(order.begin(), order.end(),
                              [&](size_t k) { return energies[k] < limit; }) -
               order.begin();
    }

    const int antennas;
    Matrix means, moments;
    std::vector<size_t> order;
    std::vector<double> energies;
    bool has_blanks = false;
    Column mean;
    Square covariance;
};
} // namespace

Background::Background(int antennas) : antennas_(antennas), dc_(Column::Zero(antennas))
{
    adopt(Square::Identity(antennas, antennas), 1);
    clear_idle();
}

bool Background::acquire(const History& history, Stretch stretch, const Column& removed)
{
    Steps steps(history, stretch);
    const size_t total = steps.order.size();
    if (!total)
        return false;
    // The minimum covariance determinant, and then every step that is like those.
    const size_t fewest = std::min(total, size_t(std::max(kQuietShare * total, antennas_ / 2.0)) + 1);
    size_t count = total;
    for (int round = 0; round < 2 * kRounds; ++round) {
        steps.fit(count);
        const double usual = steps.weigh(), samples = count * kStep;
        const double limit = usual * samples / std::max(samples - antennas_, 1.0) +
                             std::sqrt(linear::kSurprise * usual / kStep);
        count = round < kRounds ? 0 : steps.put_first_those_below(limit);
        if (count < fewest)
            steps.put_first_the_quietest(count = fewest);
    }
    steps.fit(count);
    const auto powers = steps.covariance.diagonal().real().array();
    if (steps.has_blanks && steps.weigh() < (powers > 0).count() - 0.5) { // no noise: only packets
        dc_ = removed;
        adopt(Square::Identity(antennas_, antennas_) * powers.mean() / kNoiselessRatio,
              count * kStep);
    } else {
        dc_ = removed + steps.mean;
        adopt(steps.covariance, count * kStep);
    }
    clear_idle();
    return true;
}

void Background::add_idle(const History& history, Stretch stretch)
{
    if (history.is_blank({stretch.first, stretch.first + kStep / 4}) ||
        history.is_blank({stretch.last - kStep / 4, stretch.last}))
        return;
    Square sums;
    history.moments(stretch, sums);
    idle_moments_ += sums;
    idle_sum_ += history.mean(stretch) * double(stretch.length());
    idle_count_ += stretch.length();
    if (idle_count_ < kUpdateSamples * antennas_)
        return;
    const Column mean = idle_sum_ / idle_count_;
    Square latest = idle_moments_ / idle_count_;
    add_outer(latest, mean, -1);
    // What has halved in some direction is a new background, and no sample of the old one.
    const bool has_fallen = trace_of_product(inverse(latest), measured_) > antennas_ + 1;
    const double old = has_fallen ? 0 : std::min(count_, kMemorySamples * antennas_);
    const double share = idle_count_ / (old + idle_count_);
    dc_ += share * mean;
    adopt(measured_ + share * (latest - measured_), old + idle_count_);
    clear_idle();
}

void Background::adopt(const Square& measured, double count)
{
    // Few samples make some directions seem quieter than they are, by up to this.
    const double doubt = std::pow(1 - std::sqrt(antennas_ / (count + 2 * antennas_)), -2);
    measured_ = measured;
    count_ = count;
    covariance_ = doubt * measured_;
    precision_ = inverse(covariance_);
    energy_ = trace_of_product(precision_, measured_);
    ++version_;
}

void Background::clear_idle()
{
    idle_moments_.setZero(antennas_, antennas_);
    idle_sum_.setZero(antennas_);
    idle_count_ = 0;
}

} // namespace amlss::bursts
