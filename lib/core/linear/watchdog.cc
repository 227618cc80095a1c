#include "core/linear/watchdog.h"

#include <cstring>

namespace amlss::linear
{

namespace
{
using kernels::Band;
using kernels::kProbeLength;

/// A new source is unlikely to lie in the nulls of two different beams over the floor.
constexpr int kFloorBeams = 2;

/// Unit noise passes each end of these bands once in a hundred samples.
constexpr Band kComplexNoise{0.01f, 4.6f}, kRealNoise{1.6e-4f, 6.6f};

/// A round's mean on the floor that is four or more standard deviations high.
constexpr float kFloorMean = 1.5f;

constexpr double kBandSigmas = 3.5;
constexpr double kForgiveness = 1.5, kTightening = 0.97, kMostRoom = 1e3;

/// The powers that a source's samples have: a thin ring for PSK, nearly any for noise.
Band band_of(const Source& source)
{
    const RadialSums& sums = source.history;
    const double mean = sums.plain[1] / sums.count();
    const double deviation = std::sqrt(std::max(sums.plain[2] / sums.count() - mean * mean, 0.0));
    const auto power_at = [](double u) { return (1 + u) / std::max(1 - u, 1e-3); };
    const double reach = kBandSigmas * deviation + 0.03;
    return {float(std::max(power_at(mean - reach), 0.005 * source.noise)),
            float(std::min(power_at(mean + reach), 4 * kurtosis(sums)))};
}
} // namespace

Watchdog::Watchdog(const Layout& layout)
    : layout_(layout), limits_(kMaxAntennas + kFloorBeams),
      weights_(limits_.size() * layout.rows()), probes_(layout.inputs(), kRoundLength),
      outputs_(limits_.size(), kRoundLength), floor_beam_(layout.rows())
{
}

void Watchdog::add_row(const Vector& weights, Band each, Band mean)
{
    for (int row = 0; row < layout_.rows(); ++row)
        weights_[rows_ * layout_.rows() + row] = Sample(std::conj(weights[row]));
    Row& limits = limits_[rows_++];
    const float room = limits.room * doubt_;
    limits.each = {each.low / (room * room), each.high * room};
    limits.mean = {mean.low / room, mean.high * room};
    std::fill(std::begin(limits.power_sums), std::end(limits.power_sums), 0);
}

void Watchdog::arm(const Scene& scene, size_t interval)
{
    rows_ = round_ = phase_ = 0;
    interval_ = interval;
    const Subspace& subspace = scene.subspace;
    const int size = subspace.floor_size(), beams = std::min(size, kFloorBeams);
    for (int beam = 0; beam < beams; ++beam) {
        floor_beam_.setZero();
        for (int axis = beam; axis < size; axis += beams)
            floor_beam_ += subspace.whitening().col(1 + subspace.rank() + axis);
        floor_beam_ *= 1 / std::sqrt((size - beam + beams - 1) / beams);
        add_row(floor_beam_, layout_.real ? kRealNoise : kComplexNoise, {0, kFloorMean});
    }
    for (const Source& source : scene.sources) {
        const Band band = band_of(source);
        if (size_t(rows_) < limits_.size())
            add_row(source.weights, {source.quiet ? 0 : band.low, band.high},
                    {source.quiet ? 0 : float(source.quiet_level()), HUGE_VALF});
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
    if (rows_ == 0)
        return false;
    for (size_t done = 0; done < count;) {
        // A probe cut by the end of a call waits in probes_ for its rest.
        const size_t span = std::min(count - done, (kProbesPerRound - round_) * interval_ - phase_);
        const size_t quiet = interval_ - kProbeLength;
        const int whole = (phase_ + span) / interval_;
        const size_t end_phase = (phase_ + span) % interval_;
        const size_t begun = phase_ > quiet ? phase_ - quiet : 0;
        for (int input = 0; input < layout_.inputs(); ++input) {
            const Sample* from = in[input] + done + quiet - phase_;
            Sample* to = probes_[input] + round_ * kProbeLength;
            int probe = 0;
            if (begun > 0 && whole > 0) {
                std::copy(from + begun, from + kProbeLength, to + begun);
                probe = 1;
            }
            for (; probe < whole; ++probe)
                std::memcpy(to + probe * kProbeLength, from + probe * interval_,
                            sizeof(Sample) * kProbeLength);
            for (size_t k = whole ? 0 : begun; k + quiet < end_phase; ++k)
                to[whole * kProbeLength + k] = from[whole * interval_ + k];
        }
        const int alarm = whole ? first_alarm(whole) : 0;
        if (alarm < whole) {
            count = done + (alarm + 1) * interval_ - phase_;
            disarm();
            return true;
        }
        round_ = (round_ + whole) % kProbesPerRound;
        phase_ = end_phase;
        done += span;
    }
    return false;
}

/// Tests the next `num_probes` of the round, and returns the first to raise an alarm, or their
/// number.
int Watchdog::first_alarm(int num_probes)
{
    std::array<const Sample*, kMaxInputs> in;
    for (int input = 0; input < layout_.inputs(); ++input)
        in[input] = probes_[input] + round_ * kProbeLength;
    kernels::beamform(weights_.data(), in.data(), layout_.inputs(), outputs_.data(), rows_,
                      num_probes * kProbeLength);
    int first = num_probes;
    for (int row = 0; row < rows_; ++row) {
        const int stray = kernels::first_stray_probe(outputs_[row], first, limits_[row].each,
                                                     limits_[row].power_sums);
        if (stray < first) {
            first = stray;
            suspect_ = row;
        }
    }
    if (first < num_probes || round_ + num_probes < kProbesPerRound)
        return first;
    for (int row = 0; row < rows_; ++row) {
        Row& limits = limits_[row];
        float sum = 0;
        for (int lane = 0; lane < 2 * kProbeLength; lane += 2)
            sum += limits.power_sums[lane];
        std::fill(std::begin(limits.power_sums), std::end(limits.power_sums), 0);
        if (sum < limits.mean.low * kRoundLength || sum > limits.mean.high * kRoundLength) {
            suspect_ = row;
            return num_probes - 1;
        }
    }
    return num_probes;
}

} // namespace amlss::linear
