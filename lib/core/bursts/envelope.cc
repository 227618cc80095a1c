#include "core/bursts/envelope.h"

#include "core/bursts/sample_loops.h"

namespace amlss::bursts
{

namespace
{
/// Amplifiers and gain control change a packet's level by less than this log-ratio: 1.3 dB.
constexpr double kLeastChange = 0.3;

/// Levels are compared between up to so many blocks, of at least so many samples.
constexpr Time kMostBlocks = 32, kShortestBlock = 16;

/// A carrier keeps this share of its coherence over so many samples.
constexpr double kCarrierCoherence = 0.9;
constexpr Time kCarrierLag = 4;

auto powers(kernels::Plane y, Time first, Time length)
{
    using Row = Eigen::Map<const Eigen::ArrayXf>;
    return Row(y.re + first, length).square() + Row(y.im + first, length).square();
}

/// The mean power, weighted by the power itself.
float power_while_on(kernels::Plane y, Time first, Time length)
{
    const auto power = powers(y, first, length);
    return (power.square().sum() + 1e-20f) / (power.sum() + 1e-10f);
}
} // namespace

void RadialFit::set_length(Time length)
{
    length_ = length;
    const size_t padded = kernels::Planes::padded(length);
    rows_.reserve(2, padded + kernels::Planes::kPadding);
    lines_.resize(padded / kernels::kLineBlock + 1);
    std::fill_n(rows_[1].re, length, 1);
    std::fill(rows_[1].re + length, rows_[1].re + padded, 0);
}

linear::Score RadialFit::score(double span)
{
    const size_t padded = kernels::Planes::padded(length_);
    for (float* part : {signal().re, signal().im})
        std::fill(part + length_, part + padded, 0);
    auto sums = kernels::radial_sums(signal(), rows_[1].re, padded, lines_.data());
    sums.on_line = 0; // pulses that keep their carrier's phase would mislead it
    return linear::fit_score(sums, kernels::kMaxDegree, span, false);
}

Level::Level(kernels::Plane y, Time length)
{
    const float on = power_while_on(y, 0, length);
    const auto power = powers(y, 0, length);
    value = std::log(on);
    variance = (power * (power / on - 1)).square().sum() / std::pow(power.sum() + 1e-10, 2);
}

bool is_carrier(kernels::Plane y, Time length)
{
    const Time count = length - kCarrierLag;
    return count >= kCarrierLag &&
           std::abs(lagged_sum(y, y, kCarrierLag, length)) >
               kCarrierCoherence *
                   (powers(y, 0, count) * powers(y, kCarrierLag, count)).sqrt().sum();
}

double overlap_of(kernels::Plane a, kernels::Plane b, Time length)
{
    const auto one = powers(a, 0, length), other = powers(b, 0, length);
    return (one * other).mean() / (one.mean() * other.mean() + 1e-20);
}

bool differ(const Level& one, const Level& other, double span)
{
    const double change = std::abs(one.value - other.value);
    return change > kLeastChange &&
           change * change > 4 * linear::kSurprise * span * (one.variance + other.variance);
}

bool is_uneven(kernels::Plane y, Time length)
{
    const int count = std::min(length / kShortestBlock, kMostBlocks);
    if (count < 4)
        return false;
    Eigen::Array<float, Eigen::Dynamic, 1, 0, kMostBlocks> levels(count);
    for (int block = 0; block < count; ++block)
        levels[block] = power_while_on(y, block * length / count, length / count);
    levels = levels.log();
    levels -= levels.mean();
    // A step hardly adds to the differences between neighbours.
    const float variance = (levels.head(count - 1) - levels.tail(count - 1)).square().mean() / 2;
    for (int first = 0; first < count; ++first) {
        float sum = levels[first];
        for (int size = 2; size <= count - std::max(first, 2); ++size) {
            sum += levels[first + size - 1];
            const float weight = float(size * (count - size)) / count;
            if (sum * sum > 2 * linear::kSurprise * variance * weight &&
                std::abs(sum) > kLeastChange * weight)
                return true;
        }
    }
    return false;
}

} // namespace amlss::bursts
