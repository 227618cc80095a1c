#pragma once

#include "core/linear/floor_test.h"
#include "core/linear/meter.h"
#include "core/linear/structure.h"
#include "core/linear/weight_filter.h"

namespace amlss::linear
{

/// Follows a known scene from frame to frame, without allocating, and sets the pace of the frames.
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

    /// In samples.
    struct Pace {
        size_t frame;     ///< What the next frame should hold.
        size_t interval;  ///< From the end of this frame to the end of that one.
        double lag_limit; ///< For how long the drift lets the weights stand.
    };
    Pace pace() const;

    /// Adds the drift up to `time` to the `index`th source's weights.
    void predict(int index, double time, Vector& weights) const;

private:
    void advance(double time);
    void compare_outputs(const Window& frame);
    void read(const Window& frame);
    void update_moments(const Window& frame);
    void update_weights();
    double lag_limit() const;

    const Layout layout_;
    Scene& scene_;
    Meter& meter_;
    Structure& structure_;
    FloorTest floor_;
    std::vector<WeightFilter> filters_; // by source
    std::vector<double> best_merits_;
    Matrix moments_;
    Vector column_;
    double time_ = 0, elapsed_ = 0;
    double memory_ = 0; // samples in moments_
    double calm_ = 0;   // samples since the scene last moved
    double noise_colour_ = 1;
    double likeness_ = 0, usual_likeness_ = 0; // the most that two outputs share: now, and before
    bool leapt_ = false;
};

} // namespace amlss::linear
