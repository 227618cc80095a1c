#include "core/linear/weight_filter.h"

namespace amlss::linear
{

namespace
{
/// One step this many times beyond chance needs no second to confirm it.
constexpr double kJump = 2;

/// A leak this large may lie in the pull of a false optimum.
constexpr double kLeap = 0.05;

/// One pair of steps may move the scatter towards no less than the first, and no more than the
/// second times itself.
constexpr double kLeastScatter = 0.25, kScatterRise = 3;

/// The level follows fading over this many samples, slowly enough to leave AM alone.
constexpr double kLevelTime = 16384;

/// It also rests on this many independent samples per unit of their power's variance, which keeps
/// its jitter 45 dB down.
constexpr double kLevelSamples = 8192;

/// The axes along which weights can err.
double error_axes(const Subspace& subspace)
{
    return std::max(subspace.live() - 1, 1);
}
} // namespace

void WeightFilter::start(const Source& source, double count)
{
    for (Vector* vector : {&drift_, &step_, &surprise_, &mean_surprise_, &last_surprise_, &anchor_})
        vector->setZero(source.weights.size());
    cross_variance_ = drift_variance_ = mean_variance_ = last_variance_ = 0;
    scatter_ = std::sqrt(source.colour);
    level_count_ = count;
}

void WeightFilter::advance(Source& source, double elapsed)
{
    elapsed_ = elapsed;
    predict(elapsed, source.weights);
    predict(elapsed, source.free_weights);
    source.variance += elapsed * (2 * cross_variance_ + elapsed * drift_variance_);
    cross_variance_ += elapsed * drift_variance_;
}

WeightFilter::Motion WeightFilter::update(const Subspace& subspace, Source& source)
{
    const Reading& reading = source.reading;
    anchor_.noalias() = subspace.moments().lazyProduct(source.weights);
    anchor_power_ = anchor_.dot(source.weights).real();
    if (source.gaussian) {
        source.free_weights = source.weights;
        if (reading.variance == 0 || reading.variance >= kUnknown)
            return Motion::none;
    }
    step_.noalias() = subspace.whitening().adjoint().lazyProduct(reading.gradient);
    step_ *= std::min(1.0, kLongestStep / step_.norm());
    surprise_ = source.weights - source.free_weights;
    surprise_.noalias() -= subspace.whitening().lazyProduct(step_);
    measure_scatter(subspace, reading.variance + source.variance);
    const Motion motion = notice_motion(subspace, source, reading.variance + source.variance);

    const double measured = reading.variance * scatter_;
    source.variance =
        std::clamp(source.variance, measured * reading.sums.count() / kLongestMemory, kUnknown);
    const double gain = source.variance / (source.variance + measured);
    const double drift_gain = cross_variance_ / (source.variance + measured);
    source.free_weights += gain * surprise_;
    drift_ += drift_gain * surprise_;
    drift_variance_ = std::max(drift_variance_ - drift_gain * cross_variance_, 0.0);
    cross_variance_ *= 1 - gain;
    source.variance *= 1 - gain;
    return motion;
}

/// What two surprises in a row do not share tells how much the measurements really scatter.
void WeightFilter::measure_scatter(const Subspace& subspace, double variance)
{
    if (last_variance_ > 0) {
        last_surprise_ -= surprise_;
        const double shown = subspace.output_power(last_surprise_) /
                             (error_axes(subspace) * (variance + last_variance_));
        scatter_ += (std::clamp(shown, kLeastScatter, kScatterRise * scatter_) - scatter_) /
                    (2 * kTrendFrames);
    }
    last_surprise_ = surprise_;
    last_variance_ = variance;
}

/// Raises the variances by a surprise, or a mean of them, that chance does not explain.
WeightFilter::Motion WeightFilter::notice_motion(const Subspace& subspace, Source& source,
                                                 double variance)
{
    const double share = 1 / kTrendFrames, axes = error_axes(subspace);
    mean_surprise_ += share * (surprise_ - mean_surprise_);
    mean_variance_ = (1 - share) * (1 - share) * mean_variance_ + share * share * variance;
    // Scatter beyond the prediction may all lie along one axis, which has a long tail.
    const double chance = axes + 4 * std::sqrt(axes) + 4 + 9 * axes * std::max(scatter_ - 1, 0.0);
    // An error lies along few axes, but the filter has one variance for all. Half of it is put
    // down to a drift over the `span` in which it arose.
    const auto admit = [&](double error, double span) {
        const double added = error / std::sqrt(axes);
        source.variance += added;
        cross_variance_ += added / (2 * span);
        drift_variance_ += added / (2 * span * span);
    };
    if (const double jump = subspace.output_power(surprise_); jump > kJump * chance * variance) {
        admit(jump, std::max(elapsed_, kTrendFrames * kFullFrame));
        last_variance_ = 0;
        return jump > kLeap && !source.gaussian ? Motion::leap : Motion::jump;
    }
    if (const double lag = subspace.output_power(mean_surprise_); lag > chance * mean_variance_) {
        admit(lag, kTrendFrames * std::max(elapsed_, 1.0));
        mean_surprise_ *= 0.5;
        return Motion::lag;
    }
    return Motion::none;
}

void WeightFilter::hold_level(Source& source, double count)
{
    const double spread = kurtosis(source.history);
    level_count_ += count;
    const double steady = count / (count + kLevelSamples * source.colour * (spread - 1));
    const double share = std::max(count / level_count_, std::min(elapsed_ / kLevelTime, steady));
    const double correction = 1 / std::sqrt(1 + share * (source.reading.power() - 1));
    const double wanted = anchor_power_ * correction;
    source.weights *= wanted / anchor_.dot(source.weights);
    source.free_weights *= wanted / anchor_.dot(source.free_weights);
    drift_ *= correction;
}

double WeightFilter::speed(const Subspace& subspace) const
{
    return subspace.output_power(drift_) + drift_variance_;
}

} // namespace amlss::linear
