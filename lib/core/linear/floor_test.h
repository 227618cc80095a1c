#pragma once

#include "core/linear/subspace.h"

namespace amlss::linear
{

/// Tests whether frames still hold only the known noise on the floor's axes.
class FloorTest
{
public:
    void start(const Subspace& subspace);

    /// Whether the frame belongs to another scene. `count` is of its independent samples.
    bool rejects(const Subspace& subspace, const Window& frame, double count);

    /// The last frame's distance from the floor, over what chance allows.
    double surprise() const { return surprise_; }

    /// That surprise came though the floor was fresh, so it is the noise's own.
    void loosen();

    /// There was no surprise.
    void tighten();

private:
    Vector on_floor_;
    Matrix floor_moments_;
    double surprise_ = 0;
    double unrest_ = 0;  // the usual distance from the floor, beyond chance
    double scatter_ = 1; // the same when nothing moves: noise need not be Gaussian
};

} // namespace amlss::linear
