#include "core/audit/cumulants.h"

#include "core/audit/stretch.h"

#include <algorithm>

namespace amlss::audit
{

namespace
{
constexpr double kDeviations = 3;       // chance passes this in one test of a hundred
constexpr double kSkewAllowance = 1.35; // products of powers are skewed: more means fall far short
constexpr double kModestKurtosis = 0.5; // the least of any usual modulation
constexpr double kFittedKurtosis = 0.1; // a method that seeks one can give Gaussian signals this
constexpr double kLeastKurtosis = 1e-9; // keeps a ratio finite

/// A mean over time. Its variance comes from the spread between blocks, so it holds for
/// oversampled, real and spiky signals alike.
struct Mean {
    Complex value;
    double variance;

    double chance() const { return kDeviations * std::sqrt(variance); }
    double most() const { return std::abs(value) + chance(); }

    /// The squared size, as far as chance does not explain it.
    double shown_power() const { return std::max(std::norm(value) - chance() * chance(), 0.0); }

    Mean operator/(double divisor) const { return {value / divisor, variance / divisor / divisor}; }
    Mean operator-(Complex offset) const { return {value - offset, variance}; }
    Mean operator+(Complex offset) const { return {value + offset, variance}; }
};

/// Of a conj(b).
template <typename First, typename Second>
Mean mean_product(const First& a, const Second& b)
{
    constexpr int kBlocks = Stretch::kBlocks;
    const int length = a.size() / kBlocks;
    Eigen::Matrix<Complex, kBlocks, 1> means;
    for (int block = 0; block < kBlocks; ++block)
        means[block] = b.segment(block * length, length).dot(a.segment(block * length, length)) /
                       float(length);
    const Complex mean = means.mean();
    return {mean, (means.array() - mean).abs2().sum() / (kBlocks * (kBlocks - 1))};
}

/// Takes each block's own mean out.
template <typename Values>
void centre_blocks(Values& values)
{
    const int length = values.size() / Stretch::kBlocks;
    for (int first = 0; first < values.size(); first += length)
        values.segment(first, length).array() -= values.segment(first, length).mean();
}
} // namespace

Waveform::Waveform(Eigen::VectorXcf samples)
    : samples_(std::move(samples)), squares_(samples_.array().square()),
      ripple_(samples_.array().abs2() - 1)
{
    const Sample pseudo = squares_.mean();
    const float spread = ripple_.squaredNorm() / ripple_.size();
    kurtosis_ = spread - 1 - std::norm(pseudo);
    kurtosis_ = std::copysign(std::max(std::abs(kurtosis_), kLeastKurtosis), kurtosis_);
    // The spread is taken off to allow for the scaling to unit power.
    const Eigen::VectorXf centred = ripple_.array() - spread;
    gaussian_ = std::abs(kurtosis_) < kFittedKurtosis + mean_product(centred, centred).chance();
    cubic_ = samples_.array() * (ripple_.array() - float(1 + kurtosis_)) -
             pseudo * samples_.array().conjugate();
    // Transmitters that take turns, or pause together, are still apart.
    centre_blocks(ripple_);
    centre_blocks(squares_);
}

double Waveform::leak_with(const Waveform& other) const
{
    const Mean correlation = mean_product(samples_, other.samples_);
    const Mean mirror = mean_product(samples_, other.samples_.conjugate());

    // To first order, each one's cubic gives its gain into the other, and the correlation is the
    // sum of both gains. So there are two estimates of each.
    const auto shown_by = [&](const Mean& cubic, double kurtosis) {
        const Mean gain = cubic / kurtosis;
        // Over a small kurtosis, a rare chance would pass for a large gain.
        return std::min(std::pow(kurtosis / kModestKurtosis, 2), 1.0) *
               std::max(gain.shown_power(), (gain + correlation.value).shown_power());
    };
    const double gains = std::max(shown_by(mean_product(cubic_, other.samples_), kurtosis_),
                                  shown_by(mean_product(samples_, other.cubic_), other.kurtosis_));

    // That order is blind to an even mixture, and to a third source in both. They show in both
    // cumulants of two and two, and a shared symbol clock only in that of the powers.
    const Mean powers = mean_product(ripple_, other.ripple_) -
                        (std::norm(correlation.value) + std::norm(mirror.value));
    const Mean phases =
        mean_product(squares_, other.squares_) - 2.0 * correlation.value * correlation.value;
    const double usual_kurtosis =
        std::max((std::abs(kurtosis_) + std::abs(other.kurtosis_)) / 2, kModestKurtosis);
    const double allowance = powers.value.real() < 0 ? kSkewAllowance : 1;
    const auto least = [&](const Mean& mean) {
        return std::abs(mean.value) - allowance * mean.chance();
    };
    const double paired =
        std::max(least(phases), std::min(least(powers), phases.most())) / usual_kurtosis;

    return std::max({gains, mirror.shown_power(), paired});
}

} // namespace amlss::audit
