#include "core/bursts/history.h"

#include "core/bursts/sample_loops.h"
#include "core/kernels/second_order.h"

#include <cstring>

namespace amlss::bursts
{

namespace
{
/// Old samples are dropped as soon as this many can go, so that the rest stay in the cache.
constexpr Time kWorthDropping = 4096;
} // namespace

kernels::Plane History::row(int antenna, Time first) const
{
    return from(samples_[antenna], first - kept_.first);
}

void History::append(Inputs in, size_t count, Time needed)
{
    const Stretch staying = kept_.within({needed, kept_.last});
    const auto move_to = [&](const kernels::Planes& target) {
        for (int antenna = 0; antenna < antennas_ && staying.length(); ++antenna) {
            const kernels::Plane old = row(antenna, staying.first);
            std::memmove(target[antenna].re, old.re, staying.length() * sizeof(float));
            std::memmove(target[antenna].im, old.im, staying.length() * sizeof(float));
        }
        kept_ = staying;
    };
    if (staying.first - kept_.first > std::max(kWorthDropping, staying.length()))
        move_to(samples_);
    if (kept_.length() + Time(count) > capacity_) {
        kernels::Planes larger;
        capacity_ = 4 * (kept_.length() + count);
        larger.reserve(antennas_, capacity_);
        move_to(larger);
        samples_ = std::move(larger);
    }
    for (int antenna = 0; antenna < antennas_; ++antenna)
        kernels::split(in[antenna], count, samples_[antenna], kept_.length());
    kept_.last += count;
}

bool History::is_blank(Stretch stretch) const
{
    for (int antenna = 0; antenna < antennas_; ++antenna) {
        const kernels::Plane x = row(antenna, stretch.first);
        for (Time t = 0; t < stretch.length(); ++t)
            if (x.re[t] != 0 || x.im[t] != 0)
                return false;
    }
    return true;
}

float History::resolution(Stretch stretch) const
{
    float least = INFINITY;
    for (int antenna = 0; antenna < antennas_; ++antenna)
        for (const float* part : {row(antenna, stretch.first).re, row(antenna, stretch.first).im})
            for (Time t = 0; t < stretch.length(); ++t)
                least = std::min(least, part[t] == 0 ? INFINITY : std::abs(part[t]));
    return least;
}

Column History::mean(Stretch stretch) const
{
    Column sums(antennas_, 1);
    sum_rows(samples_, antennas_, stretch.first - kept_.first, stretch.length(), sums.data());
    return sums / double(stretch.length());
}

void History::subtract(const Column& offsets, Stretch stretch)
{
    subtract_from_rows(offsets.data(), samples_, antennas_, stretch.first - kept_.first,
                       stretch.length());
}

void History::moments(Stretch stretch, Square& sums) const
{
    sums.reshape(antennas_, antennas_);
    row_moments(samples_, antennas_, stretch.first - kept_.first, stretch.length(), sums.data());
}

void History::form_beam(const Column& weights, Stretch stretch, kernels::Plane beam,
                        size_t at) const
{
    weigh_rows(weights.data(), samples_, antennas_, stretch.first - kept_.first, stretch.length(),
               from(beam, at));
}

double span_of(kernels::Plane signal, Time length)
{
    if (length < 2)
        return 1;
    const double energy = lagged_sum(signal, signal, 0, length).real();
    const auto without = [&](Time t) {
        return energy - std::norm(Complex(signal.re[t], signal.im[t]));
    };
    return linear::span_of(std::norm(lagged_sum(signal, signal, 1, length)) /
                           (without(0) * without(length - 1) + 1e-30));
}

} // namespace amlss::bursts
