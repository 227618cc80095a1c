#include "core/linear/watchdog.h"

#include <cstring>

namespace amlss::linear
{

namespace
{
using kernels::Band;
using kernels::kProbeLength;

/// A new source is unlikely to lie in the nulls of this many beams over the floor.
constexpr int kFloorBeams = 4;

/// Unit noise passes each end of these bands once in a hundred samples.
constexpr Band kComplexNoise{0.01f, 4.6f}, kRealNoise{1.6e-4f, 6.6f};

/// Unit noise lifts a running mean above this one time in twelve.
constexpr float kComplexMean = 1.55f, kRealMean = 1.8f;

/// The slow means scatter this much less than the quick ones, and so catch drift at half a dB.
constexpr float kSlowShare = 0.2f;

/// With no floor to watch, even the wide rings of QAM and shaped pulses must serve.
constexpr double kWidestRing = 1.4;

constexpr double kBandSigmas = 3.5;
constexpr double kForgiveness = 1.3, kTightening = 0.96, kMostRoom = 1e3;

/// With no floor, only a ring this thin widens enough for the quick mean to show a change. Other
/// scenes are left to the slow mean, and so need their probes close together.
constexpr double kPlainRing = 1.14;
constexpr size_t kDimInterval = 16;

bool is_dim(const Scene& scene)
{
    return scene.subspace.floor_size() == 0 && scene.subspace.live() > 1 &&
           std::any_of(scene.sources.begin(), scene.sources.end(),
                       [](const Source& source) { return kurtosis(source.history) > kPlainRing; });
}

/// The powers that a source's samples have: a thin ring for PSK, nearly any for noise.
Band band_of(const Source& source)
{
    const RadialSums& sums = source.history;
    const double mean = sums.plain[1] / sums.count();
    const double deviation = std::sqrt(ring_width(sums));
    const auto power_at = [](double u) { return (1 + u) / std::max(1 - u, 1e-3); };
    const double reach = kBandSigmas * deviation + 0.03;
    return {float(std::max(power_at(mean - reach), 0.005 * source.noise)),
            float(std::min(power_at(mean + reach), 4 * kurtosis(sums)))};
}
} // namespace

Watchdog::Watchdog(const Layout& layout)
    : layout_(layout), limits_(kMaxAntennas + kFloorBeams),
      weights_(limits_.size() * layout.rows()),
      probes_(layout.inputs(), (kProbesAtOnce + 1) * kProbeLength),
      outputs_(limits_.size(), kProbesAtOnce * kProbeLength), floor_beam_(layout.rows())
{
}

void Watchdog::add_row(const Vector& weights, Band each, Band mean, float centre, float usual)
{
    for (int row = 0; row < layout_.rows(); ++row)
        weights_[rows_ * layout_.rows() + row] = Sample(std::conj(weights[row]));
    Row& limits = limits_[rows_++];
    const float room = limits.room * doubt_;
    kernels::Expectation& expected = limits.expectation;
    expected.each = {each.low / (room * room), each.high * room};
    expected.mean = {mean.low / room, mean.high * room};
    std::fill(std::begin(expected.means), std::end(expected.means), usual);
    std::fill(std::begin(expected.slow_means), std::end(expected.slow_means), usual);
    expected.slow_limit = usual + kSlowShare * (expected.mean.high - usual);
    expected.centre = centre;
}

void Watchdog::arm(const Scene& scene, size_t interval)
{
    rows_ = phase_ = 0;
    interval_ = is_dim(scene) ? kDimInterval : interval;
    const Subspace& subspace = scene.subspace;
    const int size = subspace.floor_size(), beams = std::min(size, kFloorBeams);
    for (int beam = 0; beam < beams; ++beam) {
        floor_beam_.setZero();
        for (int axis = beam; axis < size; axis += beams)
            floor_beam_ += subspace.whitening().col(1 + subspace.rank() + axis);
        floor_beam_ *= 1 / std::sqrt((size - beam + beams - 1) / beams);
        add_row(floor_beam_, layout_.real ? kRealNoise : kComplexNoise,
                {0, layout_.real ? kRealMean : kComplexMean});
    }
    // With no floor, the weakest axis is the one that a change raises most.
    if (size == 0 && subspace.live() > 1) {
        floor_beam_ = subspace.whitening().col(subspace.live());
        add_row(floor_beam_, {0, layout_.real ? kRealNoise.high : kComplexNoise.high},
                {0, layout_.real ? kRealMean : kComplexMean});
    }
    for (const Source& source : scene.sources) {
        if (size_t(rows_) == limits_.size())
            break;
        const Band band = band_of(source);
        const double spread = kurtosis(source.history);
        if (source.quiet)
            add_row(source.weights, {0, band.high}, {0, HUGE_VALF});
        else if (!source.is_thin_ring() && (size > 0 || spread > kWidestRing))
            add_row(source.weights, band, {float(source.quiet_level()), HUGE_VALF});
        else { // the width of a thin ring shows a leak sooner than the power does
            const float width = std::sqrt(2 / M_PI * (spread - 1)) + 1e-3;
            add_row(source.weights, band, {0, kComplexMean * width},
                    source.history.energy() / source.history.count(), width);
        }
    }
}

void Watchdog::forgive()
{
    limits_[suspect_].room = std::min(limits_[suspect_].room * kForgiveness, kMostRoom);
}

void Watchdog::tighten()
{
    for (Row& row : limits_)
        row.room = std::max(1.0, row.room * kTightening);
}

bool Watchdog::watch(Inputs in, size_t& count)
{
    for (size_t done = 0, span; rows_ > 0 && done < count; done += span) {
        span = std::min(count - done, kProbesAtOnce * interval_ - phase_);
        const int whole = (phase_ + span) / interval_;
        gather(in, done, span);
        if (const int alarm = first_alarm(whole); alarm < whole) {
            count = done + (alarm + 1) * interval_ - phase_;
            disarm();
            return true;
        }
        phase_ += span - whole * interval_;
        if (whole > 0 && phase_ > interval_ - kProbeLength) // the next call completes this probe
            for (int input = 0; input < layout_.inputs(); ++input)
                std::copy_n(probes_[input] + whole * kProbeLength, kProbeLength, probes_[input]);
    }
    return false;
}

/// Copies what falls into probes, of `count` samples from `first` on.
void Watchdog::gather(Inputs in, size_t first, size_t count)
{
    const ptrdiff_t start = ptrdiff_t(interval_ - kProbeLength) - ptrdiff_t(phase_), end = count;
    const ptrdiff_t step = interval_;
    for (int input = 0; input < layout_.inputs(); ++input) {
        const Sample* from = in[input] + first;
        Sample* to = probes_[input];
        for (ptrdiff_t at = start; at < end; at += step, to += kProbeLength) {
            if (at >= 0 && at + kProbeLength <= end)
                std::memcpy(to, from + at, sizeof(Sample) * kProbeLength);
            else
                for (ptrdiff_t k = std::max<ptrdiff_t>(-at, 0); k < kProbeLength && at + k < end;
                     ++k)
                    to[k] = from[at + k];
        }
    }
}

/// The first of the gathered probes to raise an alarm, or their number.
int Watchdog::first_alarm(int num_probes)
{
    kernels::beamform(weights_.data(), probes_.data(), layout_.inputs(), outputs_.data(), rows_,
                      num_probes * kProbeLength);
    for (int row = 0; row < rows_ && num_probes > 0; ++row) {
        const int alarm = kernels::first_alarm(outputs_[row], num_probes, limits_[row].expectation);
        suspect_ = alarm < num_probes ? row : suspect_;
        num_probes = alarm;
    }
    return num_probes;
}

} // namespace amlss::linear
