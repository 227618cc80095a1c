// Follows a scene from frame to frame.
#pragma once

#include "core/underdetermined/shaped/detector.h"

namespace amlss::shaped
{

class Follower
{
public:
    explicit Follower(const Modulation& modulation) : modulation_(modulation) {}

    /// Detects a frame that lies next to the last, on either side. Afterwards `detector()` holds
    /// the waves of `seen()`, and `scene` is corrected. With `frozen` the columns stay.
    Reading follow(const Excerpt& frame, Scene& scene, bool frozen);

    const Detector& detector() const { return detector_; }
    const Scene& seen() const { return seen_; }

    /// Whether the last frame's noise was far above that before it.
    bool upset() const { return upset_; }

private:
    Reading read(const Excerpt& frame, bool frozen);
    Scene steered(const Scene& predicted, Reading reading, double stride) const;

    const Modulation& modulation_;
    Detector detector_{modulation_};
    Scene seen_;
    bool upset_ = false;
};

} // namespace amlss::shaped
