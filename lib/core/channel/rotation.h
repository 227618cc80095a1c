// What changes steadily with the count of samples.
#pragma once

#include "core/types.h"

namespace amlss
{

/// An angle that turns steadily. It counts in 2^-64 turns, so it wraps and never loses precision.
class Rotation
{
public:
    double turns(uint64_t position) const;
    Complex phasor(uint64_t position) const;
    void set_turns(double turns, uint64_t position);
    /// Goes on from the angle at `position`.
    void set_rate(double turns_per_sample, uint64_t position);

private:
    uint64_t start_ = 0, step_ = 0;
};

/// A distance that grows steadily.
class Journey
{
public:
    double speed() const { return speed_; }
    double distance(uint64_t position) const
    {
        return start_ + speed_ * int64_t(position - since_);
    }
    /// Goes on from the distance at `position`.
    void set_speed(double per_sample, uint64_t position);

private:
    double start_ = 0, speed_ = 0;
    uint64_t since_ = 0;
};

} // namespace amlss
