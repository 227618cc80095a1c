#pragma once

#include "core/linear/meter.h"
#include "core/linear/scene.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

/// Follows a known scene from frame to frame, without allocating.
///
/// Each frame's Newton step measures each source's weights, and a Kalman filter joins these
/// measurements. Its memory grows while they scatter as chance predicts. When they lean one way,
/// it shortens, and the filter learns how fast the weights drift.
class Tracker
{
public:
    enum class Verdict {
        fits,
        quiet,  ///< A source is not heard.
        changed ///< The scene no longer holds.
    };

    Tracker(const Layout& layout, Scene& scene, Meter& meter, Structure& structure);

    /// Begins with the scene as it is, which holds at `time` and rests on `count` samples.
    void start(double time, double count);

    /// Leaves this many samples out of the time over which drift is predicted.
    void pause(double samples) { time_ += samples; }

    /// Something may be moving, so frames should come closer together again.
    void wake();

    /// Tests the scene against a frame centred on `time`.
    Verdict judge(const Window& frame, double time);

    /// Learns from the frame that was just judged to fit.
    void learn(const Window& frame);

    /// Whether each output of the frame just judged has the distribution that its source had.
    bool recognises_outputs() const;

    /// Whether two outputs have run onto one source, or one is too far from its own to step back.
    bool is_lost() const;

    /// Whether an output has lost much of its sharpness, or two have grown alike, since the last
    /// call that said so.
    bool has_blurred();

    /// The samples that the next frame should hold, and those from the end of this one to its end.
    struct Pace {
        size_t frame;
        size_t interval;
    };
    Pace pace() const;

    /// The samples for which the drift lets the weights stand.
    double lag_limit() const;

    /// Adds the drift up to `time` to the `index`th source's weights.
    void predict(int index, double time, Vector& weights) const;

private:
    struct Track {
        Vector drift; // of the weights, per sample
        double cross_variance = 0, drift_variance = 0;
        Vector mean_surprise, last_surprise;
        double mean_variance = 0, last_variance = 0;
        double scatter = 1; // the variance that the steps show, over that predicted
        Vector anchor;      // the output's covariance with the inputs, before a step
        double anchor_power = 1;
        double level_count = 0;
        double best_merit = 0;
    };

    void advance(double time);
    bool floor_changed(const Window& frame);
    void compare_outputs(const Window& frame);
    void read(const Window& frame);
    void update_moments(const Window& frame);
    void update_weights(Source& source, Track& track);
    void notice_drift(Source& source, Track& track);
    void hold_level(Source& source, Track& track, double count) const;
    double output_power(const Vector& weights) const;

    const Layout layout_;
    Scene& scene_;
    Meter& meter_;
    Structure& structure_;
    std::vector<Track> tracks_;
    Matrix moments_, on_floor_, floor_moments_;
    Vector step_, surprise_;
    double time_ = 0, elapsed_ = 0;
    double memory_ = 0; // samples in moments_
    double calm_ = 0;   // samples since the scene last moved
    double noise_colour_ = 1;
    double floor_surprise_ = 0; // the last frame's distance from the floor, over what chance allows
    double likeness_ = 0, usual_likeness_ = 0; // the most that two outputs share: now, and before
    bool leapt_ = false;
    double unrest_ = 0;        // the usual distance from the floor, beyond chance
    double floor_scatter_ = 1; // the same when nothing moves: noise need not be Gaussian
};

} // namespace amlss::linear
