#pragma once

#include "core/bursts/algebra.h"
#include "core/kernels/planes.h"

namespace amlss::bursts
{

/// The latest samples of every antenna.
class History
{
public:
    explicit History(int antennas) : antennas_(antennas) {}

    int antennas() const { return antennas_; }
    Stretch kept() const { return kept_; }

    /// Adds samples, with zero for what is not finite. Those before `needed` may go.
    void append(Inputs in, size_t count, Time needed);

    /// Drops every sample. The next one is number `position`.
    void restart(Time position) { kept_ = {position, position}; }

    /// Whether every antenna has only zeros there, as in an outage.
    bool is_blank(Stretch stretch) const;

    /// The least real or imaginary part that is not zero.
    float resolution(Stretch stretch) const;

    Column mean(Stretch stretch) const;
    void subtract(const Column& offsets, Stretch stretch);

    /// The sum of x x^H.
    void moments(Stretch stretch, Square& sums) const;

    /// Puts weights^H x in `beam`, from its sample `at` on.
    void form_beam(const Column& weights, Stretch stretch, kernels::Plane beam, size_t at) const;

private:
    kernels::Plane row(int antenna, Time first) const;

    const int antennas_;
    Stretch kept_{0, 0};
    Time capacity_ = 0;
    kernels::Planes samples_;
};

inline kernels::Plane from(kernels::Plane signal, Time first)
{
    return {signal.re + first, signal.im + first};
}

/// A signal's samples for each independent one.
double span_of(kernels::Plane signal, Time length);

} // namespace amlss::bursts
