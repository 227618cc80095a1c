#include "core/linear/watchdog.h"

namespace amlss::linear
{

namespace
{
using kernels::Band;
using kernels::kProbeLength;

/// A new source is unlikely to lie in the nulls of this many beams over the floor.
constexpr int kFloorBeams = 4;
constexpr size_t kMostRows = kMaxAntennas + kFloorBeams;
static_assert(kMostRows % 2 == 0);

/// Unit noise passes each end of these bands once in a hundred samples.
constexpr Band kComplexNoise{0.01f, 4.6f}, kRealNoise{1.6e-4f, 6.6f};

/// Unit noise lifts a running mean above this one time in twelve.
constexpr float kComplexMean = 1.55f, kRealMean = 1.8f;

/// The slow means scatter this much less than the quick ones, and so catch drift at half a dB.
constexpr float kSlowShare = 0.2f;

/// With no floor to watch, even the wide rings of QAM and shaped pulses must serve.
constexpr double kWidestRing = 1.4;

/// A source's band spans this many deviations of its ring.
constexpr double kBandSigmas = 3.5;

/// These balance at one false alarm in seven frames.
constexpr double kForgiveness = 1.3, kTightening = 0.96, kMostRoom = 1e3;

/// Fills the second half of the last pair.
constexpr kernels::Expectation kAnything{{0, HUGE_VALF}, {0, HUGE_VALF}, HUGE_VALF, 0, 0};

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
    : layout_(layout), rooms_(kMostRows, 1), pairs_(kMostRows / 2),
      weights_(kMostRows * layout.rows()), carried_(layout.inputs(), kProbeLength),
      floor_beam_(layout.rows())
{
}

void Watchdog::arm(const Scene& scene, size_t interval)
{
    rows_ = 0;
    interval_ = is_dim(scene) ? kDimInterval : interval;
    next_probe_ = interval_ - kProbeLength;
    add_floor(scene.subspace);
    for (const Source& source : scene.sources)
        if (size_t(rows_) < kMostRows)
            add_source(source, scene.subspace.floor_size() > 0);
    if (rows_ % 2)
        pairs_[rows_ / 2].expect(1, kAnything);
}

void Watchdog::add_row(const Vector& weights, Band each, Band mean, float centre, float usual)
{
    for (int row = 0; row < layout_.rows(); ++row)
        weights_[rows_ * layout_.rows() + row] = Sample(std::conj(weights[row]));
    const float room = rooms_[rows_] * doubt_, highest_mean = mean.high * room;
    pairs_[rows_ / 2].expect(rows_ % 2, {{each.low / (room * room), each.high * room},
                                         {mean.low / room, highest_mean},
                                         usual + kSlowShare * (highest_mean - usual),
                                         centre,
                                         usual});
    ++rows_;
}

void Watchdog::add_floor(const Subspace& subspace)
{
    const Band each = layout_.real ? kRealNoise : kComplexNoise;
    const Band mean{0, layout_.real ? kRealMean : kComplexMean};
    const int size = subspace.floor_size(), beams = std::min(size, kFloorBeams);
    for (int beam = 0; beam < beams; ++beam) {
        floor_beam_.setZero();
        for (int axis = beam; axis < size; axis += beams)
            floor_beam_ += subspace.whitening().col(1 + subspace.rank() + axis);
        floor_beam_ *= 1 / std::sqrt((size - beam + beams - 1) / beams);
        add_row(floor_beam_, each, mean);
    }
    // With no floor, the weakest axis is the one that a change raises most.
    if (size == 0 && subspace.live() > 1) {
        floor_beam_ = subspace.whitening().col(subspace.live());
        add_row(floor_beam_, {0, each.high}, mean);
    }
}

void Watchdog::add_source(const Source& source, bool has_floor)
{
    const Band band = band_of(source);
    const double spread = kurtosis(source.history);
    const float quiet = source.quiet_level();
    if (source.quiet) // its return is the alarm
        add_row(source.weights, {0, band.high}, {0, kRealMean * quiet}, 0, quiet);
    else if (!source.is_thin_ring() && (has_floor || spread > kWidestRing))
        add_row(source.weights, band, {quiet, HUGE_VALF});
    else { // the width of a thin ring shows a leak sooner than the power does
        const float width = std::sqrt(2 / M_PI * (spread - 1)) + 1e-3;
        add_row(source.weights, band, {0, kComplexMean * width},
                source.history.energy() / source.history.count(), width);
    }
}

void Watchdog::forgive()
{
    rooms_[suspect_] = std::min(rooms_[suspect_] * kForgiveness, kMostRoom);
}

void Watchdog::tighten()
{
    for (double& room : rooms_)
        room = std::max(1.0, room * kTightening);
}

bool Watchdog::watch(Inputs in, size_t& count)
{
    if (rows_ == 0)
        return false;
    const ptrdiff_t last_start = ptrdiff_t(count) - kProbeLength;
    const auto alarm_at = [&](ptrdiff_t start) {
        count = start + kProbeLength;
        disarm();
        return true;
    };
    if (next_probe_ < 0 && next_probe_ <= last_start) {
        carry(in, next_probe_, count);
        if (first_alarm(carried_.data(), 0, 1) == 0)
            return alarm_at(next_probe_);
        next_probe_ += interval_;
    }
    if (next_probe_ <= last_start) {
        const int whole = (last_start - next_probe_) / interval_ + 1;
        const int alarm = first_alarm(in, next_probe_, whole);
        next_probe_ += alarm * interval_;
        if (alarm < whole)
            return alarm_at(next_probe_);
    }
    carry(in, next_probe_, count);
    next_probe_ -= count;
    return false;
}

/// Keeps what these `count` samples hold of the probe at `start`.
void Watchdog::carry(Inputs in, ptrdiff_t start, size_t count)
{
    const ptrdiff_t first = std::max<ptrdiff_t>(start, 0);
    const ptrdiff_t last = std::min<ptrdiff_t>(start + kProbeLength, count);
    for (int input = 0; first < last && input < layout_.inputs(); ++input)
        std::copy(in[input] + first, in[input] + last, carried_[input] + (first - start));
}

/// The first of the probes to raise an alarm, or their number.
int Watchdog::first_alarm(Inputs in, size_t first, int num_probes)
{
    // The probes are the first to touch these samples, and lie too far apart to be foreseen.
    for (int input = 0; input < layout_.inputs(); ++input)
        for (int probe = 0; probe < num_probes; ++probe)
            __builtin_prefetch(in[input] + first + probe * interval_);
    kernels::Probes probes{in, layout_.inputs(), first, interval_, num_probes};
    for (int row = 0; row < rows_; row += 2) {
        const kernels::Alarm alarm =
            kernels::first_alarm(&weights_[row * layout_.rows()], probes, pairs_[row / 2]);
        if (alarm.probe < probes.count)
            suspect_ = row + alarm.beam;
        probes.count = alarm.probe;
    }
    return probes.count;
}

} // namespace amlss::linear
