#include "core/track/watchdog.h"

#include "core/numerics/chance.h"
#include "core/samples/window.h"
#include "core/scene/claims.h"

namespace amlss::linear
{

namespace
{
using kernels::kProbeLength;

/// No sample counts for more than this many times its beam's power, so one impulse is no alarm.
constexpr float kMostDistance = 12;

/// What each alarm adds to a beam's slack, and each frame takes a quarter of.
constexpr float kSlackStep = 0.2f;

/// A source that adds this share to the floor has moved enough to cost 0.05 dB.
constexpr float kHarmlessDrift = 0.01f;

/// Correlations are tested after each full call of the kernel, and forgotten after this many
/// probes.
constexpr int kMostCorrelated = 256;
} // namespace

Watchdog::Watchdog(int num_inputs) : num_inputs_(num_inputs), split_probe_(num_inputs, kProbeLength)
{
}

void Watchdog::arm(const Scene& scene, const Combiner& combiner, size_t interval)
{
    interval_ = interval;
    // Beams go in pairs, two at least, lest a newcomer lie in the nulls of all. The first look into
    // the floor, in no special direction.
    const int size = scene.size();
    const int floors =
        std::min(scene.floor_size(), std::max(1 + (size % 2 == 0), size ? 4 - size : 0));
    beams_.resize(floors + size);
    weights_.assign((beams_.size() + 1) * (num_inputs_ + 1), 0);
    pairs_.assign((beams_.size() + 1) / 2, {});
    correlated_ = 0;
    for (int i = 0; i < size; ++i) {
        const Source& source = scene.sources[i];
        const double signal = combiner.signal(i), noise = signal * (1 - signal);
        const double outside = raw_power(scene, combiner, i) - signal;
        const bool has_shape = source.has_shape && !source.quiet && outside == 0;
        direction_ = combiner.weights.col(i);
        const double level = source.quiet ? kNegligible : source.level;
        expect(floors + i, scene, signal * signal * level + noise + outside,
               has_shape ? kurtosis(source.history) : 2,
               source.quiet ? scene.noise_span : source.span, !source.quiet);
        // Two outputs of one noise are correlated, so only sources that are on are compared.
        const double odds = 4 * scene.sources[0].noise / (scene.sources[0].level + kLoading);
        Beam& beam = beams_[floors + i];
        beam.likeness = source.quiet || outside > 0 ? 1
                        : floors                    ? kHarmlessDrift
                                 : odds * source.noise / source.level + kNegligible;
        beam.span = std::min<double>(floors ? scene.noise_span : source.span, kProbeLength);
    }
    direction_.resize(num_inputs_);
    for (int index = 0; index < floors; ++index) {
        for (int input = 0; input < num_inputs_; ++input)
            direction_[input] =
                std::polar(double(scene.gains[input] > 0), (1.0 + index) * input * input);
        inside_.noalias() = combiner.basis.adjoint().lazyProduct(direction_);
        direction_.noalias() -= combiner.basis.lazyProduct(inside_);
        double power = scene.noise * direction_.squaredNorm();
        if (scene.outside.size())
            power += std::max(direction_.dot(scene.outside.lazyProduct(direction_)).real(), 0.0);
        expect(index, scene, power, 2, scene.noise_span, false);
        beams_[index].likeness = 1;
    }
}

/// For the beam along direction_.
void Watchdog::expect(int index, const Scene& scene, double power, double kurtosis, double span,
                      bool may_fall)
{
    Eigen::Map<Eigen::VectorXcf> row(&weights_[index * (num_inputs_ + 1)], num_inputs_ + 1);
    direction_ = direction_.cwiseProduct(scene.gains) / std::sqrt(power + 1e-200);
    row.tail(num_inputs_) = direction_.conjugate().cast<Sample>();
    row[0] = scene.dc.size() ? Sample(-direction_.dot(scene.dc)) : 0;

    // A ring's powers are measured from their mean, which shows a blur too, and others' from zero.
    Beam& beam = beams_[index];
    const bool is_ring = kurtosis < 1.5;
    const double scatter = std::sqrt(kurtosis - 1 + 4 * kNegligible);
    const double share = std::min(span * scene.crop.decimation / kProbeLength, 1.0);
    pairs_[index / 2].centres[index % 2] = is_ring;
    beam.mean = is_ring ? scatter * std::sqrt(2 / M_PI) : 1;
    beam.spread = scatter * std::sqrt(share * (is_ring ? 1 - 2 / M_PI : 1));
    beam.may_fall = may_fall && !is_ring;
    beam.slack = std::max(beam.slack - kSlackStep / 4, 1.f);
}

/// Page's test on every second distance. Returns how many of `count` pass before an alarm.
int Watchdog::Beam::take(const float* distances, int count)
{
    const float allowed = spread * slack, highest = mean + allowed;
    const float lowest = may_fall ? mean - std::min(allowed, 0.6f) : -HUGE_VALF;

    float up = rise, down = fall;
    int probe = 0, since = run;
    for (; probe < count; ++probe) {
        up = std::max(up + (distances[2 * probe] - highest), 0.f);
        down = std::max(down + (lowest - distances[2 * probe]), 0.f);
        since = (since + 1) * (up + down > 2 * allowed);
        if (up + down > float(kSurprise) * allowed)
            break;
    }
    rise = up, fall = down, run = since;
    return probe;
}

int Watchdog::first_alarm(const kernels::Probes& probes)
{
    const int size = beams_.size(), stride = 2 * kernels::kMostProbes;
    distances_.resize((size + 1) * kernels::kMostProbes);
    for (int index = 0; index < size; index += 2)
        kernels::probe(&weights_[index * (num_inputs_ + 1)], probes, pairs_[index / 2],
                       kMostDistance, index == 0, reference_.data(),
                       &distances_[index / 2 * stride]);
    int first = probes.count, alarmed = -1;
    for (int index = 0; index < size; ++index)
        if (const int probe =
                beams_[index].take(&distances_[index / 2 * stride + index % 2], first);
            probe < first)
            first = probe, alarmed = index;
    if (alarmed >= 0) {
        suspect_from_ = beams_[alarmed].run * interval_;
        beams_[alarmed].slack += kSlackStep;
        for (Beam& each : beams_)
            each.rise = each.fall = each.run = 0;
        return first;
    }
    correlated_ += probes.count;
    if (correlated_ % kernels::kMostProbes == 0 && is_correlated()) {
        suspect_from_ = 0;
        return probes.count - 1;
    }
    return probes.count;
}

bool Watchdog::is_correlated()
{
    const double count = correlated_ * kProbeLength;
    for (size_t index = 1; index < beams_.size(); ++index) {
        using Lanes = Eigen::Map<const Eigen::Array<float, 2, kProbeLength>>;
        const auto& [plain, swapped] = pairs_[index / 2].products[index % 2];
        const Complex sum(Lanes(plain).sum(),
                          Lanes(swapped).row(1).sum() - Lanes(swapped).row(0).sum());
        Beam& beam = beams_[index];
        if (beam.likeness < 1 &&
            std::norm(sum / count) >
                (beam.likeness + chance_gain(1) * beam.span / count) * beam.slack) {
            beam.slack += kSlackStep;
            return true;
        }
    }
    if (correlated_ == kMostCorrelated) {
        correlated_ = 0;
        for (kernels::BeamPair& pair : pairs_)
            pair = {{pair.centres[0], pair.centres[1]}, {}};
    }
    return false;
}

bool Watchdog::watch(Inputs in, uint64_t position, size_t& count)
{
    const auto alarm_at = [&](size_t end) {
        count = end;
        suspect_from_ = position + end - std::min(position + end, suspect_from_ + kProbeLength);
        return true;
    };
    const auto keep = [&](size_t first, size_t length) {
        for (int input = 0; input < num_inputs_; ++input)
            std::copy_n(in[input] + first, length, split_probe_[input] + split_length_);
        split_length_ += length;
        split_end_ = position + first + length;
    };
    if (beams_.empty())
        return false;
    if (split_length_ > 0 && split_end_ == position) {
        const size_t taken = std::min(kProbeLength - split_length_, count);
        keep(0, taken);
        if (split_length_ < kProbeLength)
            return false;
        split_length_ = 0;
        if (first_alarm({split_probe_.data(), num_inputs_, 0, 0, 1}) == 0)
            return alarm_at(taken);
    }
    split_length_ = 0;
    size_t first = -position % interval_;
    while (first + kProbeLength <= count) {
        const int probes =
            std::min<size_t>((count - first - kProbeLength) / interval_ + 1,
                             kernels::kMostProbes - correlated_ % kernels::kMostProbes);
        if (const int probe = first_alarm({in, num_inputs_, first, interval_, probes});
            probe < probes)
            return alarm_at(first + probe * interval_ + kProbeLength);
        first += probes * interval_;
    }
    if (first < count)
        keep(first, count - first);
    return false;
}

} // namespace amlss::linear
