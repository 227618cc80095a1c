#include "core/align/delay_line.h"

#include <algorithm>
#include <cmath>

namespace amlss
{

namespace
{
constexpr double kKaiserBeta = 7.5; // about the most that leaves 85% of the band flat
constexpr int kBesselTerms = 24;    // the next is below rounding, up to kKaiserBeta

double bessel_i0(double x) // libc++ has no std::cyl_bessel_i
{
    double sum = 1, term = 1;
    for (int k = 1; k < kBesselTerms; ++k)
        sum += term *= x * x / (4 * k * k);
    return sum;
}
} // namespace

Delay::Delay(double samples) : whole_(size_t(samples)), fractional_(samples != double(whole_))
{
    for (int tap = 0; fractional_ && tap < 2 * kReach; ++tap) {
        const double time = kReach - tap - (samples - whole_), edge = time / kReach;
        taps_[tap] = std::sin(M_PI * time) / (M_PI * time) *
                     bessel_i0(kKaiserBeta * std::sqrt(1 - edge * edge)) / bessel_i0(kKaiserBeta);
    }
}

void DelayLine::reserve(size_t span)
{
    if (span <= span_ && !samples_.empty())
        return;
    // Twice the span, so that moving it to the front costs at most one copy of each sample.
    std::vector<Sample> larger(2 * span + kLongestWrite + kPadding);
    std::copy_n(last(span_), span_, larger.data() + span - span_);
    samples_.swap(larger);
    span_ = end_ = span;
}

void DelayLine::write(const Sample* in, size_t count)
{
    if (end_ + count + kPadding > samples_.size()) {
        std::copy_n(last(span_), span_, samples_.data());
        end_ = span_;
    }
    copy_finite(in, samples_.data() + end_, count);
    end_ += count;
}

void DelayLine::read(const Delay& delay, Sample* out, size_t count) const
{
    const Sample* oldest = samples_.data() + end_ - count - delay.span();
    if (delay.fractional_)
        filter(oldest, delay.taps_.data(), out, count);
    else
        std::copy_n(oldest, count, out);
}

} // namespace amlss
