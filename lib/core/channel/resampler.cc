#include "core/channel/resampler.h"

#include <algorithm>
#include <cmath>

namespace amlss
{

namespace
{
constexpr int kFractionBits = 40; // offsets are exact to 10^-12
constexpr int kGridBits = 7;      // a line between two filters this close errs by -85 dB
constexpr int kCellBits = kFractionBits - kGridBits;
constexpr int64_t kOne = int64_t(1) << kFractionBits, kCell = int64_t(1) << kCellBits;

const Delay& grid_delay(int cell)
{
    static const std::vector<Delay> grid = [] {
        std::vector<Delay> delays;
        for (int index = 0; index <= 1 << kGridBits; ++index)
            delays.emplace_back(Resampler::kLatency + std::ldexp(index, -kGridBits));
        return delays;
    }();
    return grid[cell];
}
} // namespace

Resampler::Resampler(double offset, double lag)
    : lag_(std::llround(lag * kOne)), line_(kFilterTaps + 1), later_(DelayLine::kLongestWrite)
{
    set_offset(offset);
}

void Resampler::set_offset(double offset)
{
    step_ = std::llround(offset * kOne);
}

size_t Resampler::needed(size_t count) const
{
    return count ? count - ((lag_ - step_ * int64_t(count - 1)) >> kFractionBits) : 0;
}

size_t Resampler::yield(size_t inputs) const
{
    size_t count = inputs / (1 + double(step_) / kOne) + 3;
    while (needed(count) > inputs)
        --count;
    return count;
}

/// The outputs until the lag leaves its cell of the grid.
size_t Resampler::steady_run(size_t most) const
{
    const int64_t room = step_ > 0 ? lag_ % kCell : kCell - 1 - lag_ % kCell;
    return step_ ? std::min<size_t>(most, room / std::abs(step_) + 1) : most;
}

void Resampler::process(const Sample* in, Sample* out, size_t count)
{
    for (size_t done = 0; done < count;) {
        const int64_t repeats = lag_ >> kFractionBits; // or, at -1, one input more than outputs
        lag_ -= repeats * kOne;
        const size_t run = steady_run(std::min(count - done, DelayLine::kLongestWrite - 1));
        line_.write(in, run - repeats);
        interpolate(out + done, run);
        lag_ -= step_ * int64_t(run);
        in += run - repeats;
        done += run;
    }
}

void Resampler::interpolate(Sample* out, size_t count)
{
    const int cell = lag_ >> kCellBits;
    const float share = float(lag_ % kCell) / kCell, slope = float(-step_) / kCell;
    line_.read(grid_delay(cell), out, count);
    if (share == 0 && slope == 0)
        return;
    line_.read(grid_delay(cell + 1), later_.data(), count);
    for (int time = 0; time < int(count); ++time)
        out[time] += (later_[time] - out[time]) * (share + slope * time);
}

} // namespace amlss
