#pragma once

#include "core/track/motion.h"

namespace amlss::linear
{

/// Follows a scene from frame to frame: its columns, levels, scores, noise and DC. While the scene
/// keeps its size, it does not allocate.
class Tracker
{
public:
    Tracker(const Layout& layout, Scene& scene, Meter& meter, Transforms& transforms);

    /// Takes up the scene, which was found in a window that ends at `end`.
    void start(const Window& window, uint64_t end);

    /// Goes on with one more source, whose column is known.
    void add(const Remembered& known);

    /// Goes on without one source.
    void drop(int index);

    /// Measures a frame that ends at `end`. Returns whether the scene explains it, at some levels.
    bool judge(Inputs in, size_t length, uint64_t end, bool alert);

    /// Learns from the frame last judged, and returns true, unless it may hold a newcomer after
    /// all.
    bool learn();

    /// The next frame is `length` long, and ends `interval` from now.
    struct Pace {
        size_t length, interval;
    };
    Pace pace() const { return pace_; }

    /// Makes the next frame short, and begin at once.
    void wake();

    /// Sets the scene and the combiner to serve from `now` for `duration`.
    void aim(uint64_t now, size_t duration);

    /// Goes back to the stream's first sample, with the scene as it is.
    void rewind();

    void pause(size_t samples) { motion_.pause(samples); }

    const Combiner& combiner() const { return combiner_; }
    double doppler() const { return motion_.doppler(); }

    /// The most raw samples over which the scene may pass for still.
    double coherence() const;

    size_t shortest_frame() const;

private:
    bool has_new_level() const;
    bool floor_fits() const;
    bool outputs_fit() const;
    double one_signal_on_two() const;
    void follow_level(int i);
    void follow_dc();
    void follow_score(int i);
    void plan();

    Scene& scene_;
    Meter& meter_;
    Transforms& transforms_;
    Window frame_;
    Combiner combiner_;
    Motion motion_;
    const Evidence* evidence_ = nullptr; // of the frame, if it was usable
    Pace pace_{};
    uint64_t end_ = 0;
    double elapsed_ = 0, dc_count_ = 0;
    Vector mean_, move_;
    std::vector<double> earlier_levels_;
};

} // namespace amlss::linear
