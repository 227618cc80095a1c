#include "core/channel/rotation.h"

#include <cmath>

namespace amlss
{

namespace
{
uint64_t to_fixed(double turns)
{
    const uint64_t size = uint64_t(std::ldexp(std::fmod(std::abs(turns), 1), 64));
    return turns < 0 ? -size : size;
}
} // namespace

double Rotation::turns(uint64_t position) const
{
    return int64_t(start_ + step_ * position) * 0x1p-64;
}

Complex Rotation::phasor(uint64_t position) const
{
    return std::polar(1.0, 2 * M_PI * turns(position));
}

void Rotation::set_turns(double turns, uint64_t position)
{
    start_ = to_fixed(turns) - step_ * position;
}

void Rotation::set_rate(double turns_per_sample, uint64_t position)
{
    start_ += (step_ - to_fixed(turns_per_sample)) * position;
    step_ = to_fixed(turns_per_sample);
}

void Journey::set_speed(double per_sample, uint64_t position)
{
    if (per_sample == speed_)
        return;
    start_ = distance(position);
    since_ = position;
    speed_ = per_sample;
}

} // namespace amlss
