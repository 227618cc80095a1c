#pragma once

#include "core/linear/scene.h"

namespace amlss::linear
{

/// The frames over which a trend is told from chance, and the usual length of a frame.
constexpr double kTrendFrames = 6, kFullFrame = 512;

/// Samples remembered, at most, by the weights and by the moments.
constexpr double kLongestMemory = 1 << 18;

/// A Kalman filter for one source's weights and their drift.
///
/// Each frame's Newton step is a measurement. The memory grows while the steps scatter as chance
/// predicts. When they lean one way, it shortens, and the filter learns how fast the weights drift.
class WeightFilter
{
public:
    enum class Motion {
        none,
        lag,  ///< The steps lean one way.
        jump, ///< One step is far beyond chance.
        leap  ///< It is so long that it may end in a false optimum.
    };

    /// Begins with a source that rests on `count` samples.
    void start(const Source& source, double count);

    /// Moves the source on by this many samples.
    void advance(Source& source, double elapsed);

    /// Adds the drift of this many more samples.
    void predict(double samples, Vector& weights) const { weights += samples * drift_; }

    /// Takes the source's reading into its free weights.
    Motion update(const Subspace& subspace, Source& source);

    /// Steps and structure may turn the weights, but not the source's gain and phase in the output.
    void hold_level(Source& source, double count);

    /// The leak that the drift may cause, per squared sample.
    double speed(const Subspace& subspace) const;

    /// The output's covariance with the inputs, before the last update.
    const Vector& anchor() const { return anchor_; }

private:
    void measure_scatter(const Subspace& subspace, double variance);
    Motion notice_motion(const Subspace& subspace, Source& source, double variance);

    Vector drift_; // of the weights, per sample
    double cross_variance_ = 0, drift_variance_ = 0;
    double elapsed_ = 0;
    Vector step_, surprise_, mean_surprise_, last_surprise_;
    double mean_variance_ = 0, last_variance_ = 0;
    double scatter_ = 1; // the variance that the steps show, over that predicted
    Vector anchor_;
    double anchor_power_ = 1, level_count_ = 0;
};

} // namespace amlss::linear
