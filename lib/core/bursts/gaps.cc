#include "core/bursts/gaps.h"

#include "core/bursts/sample_loops.h"

namespace amlss::bursts
{

namespace
{
/// A signal of unit power is off below this, and on above the second.
constexpr float kOff = 0.15, kOn = 1;

/// The other packet is pulsed if it is off in this share of the samples in which this one is.
constexpr double kPulsedShare = 0.25;

/// A sample is in a gap if the other's power is within so many times the noise, or this floor.
constexpr double kNoiseRatio = 2, kLeastTolerance = 0.004;

/// A pulsed packet leaves this share of another's energy in its gaps.
constexpr double kLeastShare = 0.12;

/// One of so many samples is nearly sure to lie in a gap.
constexpr int kTries = 7;

float power(kernels::Plane y, Time t)
{
    return y.re[t] * y.re[t] + y.im[t] * y.im[t];
}

bool second_is_pulsed(const Traffic::Pair& pair, Time length)
{
    int first_off = 0, both_off = 0;
    for (Time t = 0; t < length; ++t) {
        first_off += power(pair.first, t) < kOff;
        both_off += (power(pair.first, t) < kOff) & (power(pair.second, t) < kOff);
    }
    return both_off > kPulsedShare * first_off + 1;
}
} // namespace

void fit_in_gaps(const Traffic& traffic, Packet& packet, const Packet& other, Stretch window)
{
    window = window.within(packet.on.widened(kStep)).within(other.on);
    const Time length = window.length();
    const Traffic::Pair pair = traffic.signals(packet, other, window);
    const float tolerance = std::max(kNoiseRatio * pair.second_noise, kLeastTolerance);
    if (tolerance > kOff || !second_is_pulsed(pair, length))
        return;
    // In every gap, the second signal is the same multiple of the first.
    GapSums best = gap_sums(pair.first, pair.second, 0, tolerance, length);
    for (Time tried = 0, t = -1; tried < kTries; ++tried) {
        for (t = std::max(t + 1, tried * length / kTries);
             t < length && power(pair.first, t) < kOn;)
            ++t;
        if (t >= length)
            break;
        const Sample leak = Sample(pair.second.re[t], pair.second.im[t]) /
                            Sample(pair.first.re[t], pair.first.im[t]);
        const GapSums sums = gap_sums(pair.first, pair.second, leak, tolerance, length);
        best = sums.in_gaps > best.in_gaps ? sums : best;
    }
    for (int round = 0; round < 2; ++round)
        best = gap_sums(pair.first, pair.second, Sample(best.leak()), tolerance, length);
    if (best.in_gaps > kLeastShare * best.energy)
        packet.column += best.leak() * other.column;
}

} // namespace amlss::bursts
