#include "core/track/tracker.h"

#include "core/numerics/chance.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// Frames grow to the first length while there is much to learn, and then have the second.
constexpr size_t kLongestFrame = 1024, kSettledFrame = 256;

/// Frames thin out to this interval while the weights' errors cost under 0.04 dB.
constexpr size_t kLongestInterval = 1 << 18;
constexpr double kSettledLoss = 0.01;

/// In this many cycles of Doppler a column moves by 10%: fixed weights then leak 32 dB down.
constexpr double kStillCycles = 0.02;

/// A port's gain follows the mean level over this many samples, unless its column moves.
constexpr double kLevelMemory = 1 << 20;

/// The samples that a score, and the noise, are averaged over.
constexpr double kScoreMemory = 2048;

/// The floor may differ by this factor from what was expected, beyond chance.
constexpr double kFloorTolerance = 2;

} // namespace

Tracker::Tracker(const Layout& layout, Scene& scene, Meter& meter, Transforms& transforms)
    : scene_(scene), meter_(meter), transforms_(transforms), frame_(layout)
{
}

void Tracker::start(const Window& window, uint64_t end)
{
    const double duration = double(window.length()) * scene_.crop.decimation;
    end_ = end;
    dc_count_ = duration;
    combiner_.aim(scene_);
    motion_.start(scene_, combiner_, end - duration / 2);
    for (Source& source : scene_.sources) {
        source.dc_precision = window.count() / source.span;
        // Frames are taken at their own levels, so their amplitudes differ from the window's.
        if (source.varies && !(source.held && source.is_thin_ring())) {
            source.history = {};
            source.has_shape = false;
        }
    }
    Evidence halves[2];
    for (size_t half = 0; half < 2; ++half) {
        frame_.load(window, half * window.length() / 2, (half + 1) * window.length() / 2);
        meter_.listen(frame_, scene_, combiner_);
        halves[half] = meter_.weigh(scene_, transforms_);
    }
    const Evidence velocity = velocity_between(halves[0], halves[1], duration / 2);
    halves[0] += halves[1];
    // The search has put free columns at the peak already.
    for (int j = 0; j < scene_.size(); ++j)
        if (!scene_.sources[j].held) {
            halves[0].pull.col(j).setZero();
            halves[0].floor_pull.col(j).setZero();
        }
    motion_.update(scene_, combiner_, halves[0], Motion::Of::columns, true);
    motion_.update(scene_, combiner_, velocity, Motion::Of::velocities);
    wake();
    pace_.length = pace_.interval = std::max<size_t>(pace_.length, duration / 4);
    plan();
}

void Tracker::rewind()
{
    motion_.pause(-double(std::exchange(end_, 0)));
    wake();
}

void Tracker::add(const Remembered& known)
{
    scene_.add(known.source, scene_.gains.cwiseProduct(known.column));
    scene_.sources.back().held = true;
    scene_.has_floor = scene_.floor_size() > 0;
    combiner_.aim(scene_);
    motion_.add(scene_, combiner_);
    wake();
}

void Tracker::drop(int index)
{
    scene_.remove(index);
    scene_.has_floor = true;
    combiner_.aim(scene_);
    motion_.drop(index);
    wake();
}

size_t Tracker::shortest_frame() const
{
    // A crop spoils the samples at a frame's ends.
    const int decimation = scene_.crop.decimation;
    const double fewest =
        std::max<size_t>(kShortestWindow * (decimation > 1 ? 2 : 1), 6 * frame_.layout().inputs());
    // Slow signals need long frames, unless their rings are known.
    const bool are_known =
        std::all_of(scene_.sources.begin(), scene_.sources.end(), [](const Source& source) {
            return !source.is_sender() || source.quiet || source.is_thin_ring() ||
                   (source.established && source.has_shape);
        });
    const double slow =
        are_known && !frame_.layout().real
            ? 0
            : std::min(kShortestWindow / 6 * scene_.least_span(), 4.0 * kLongestFrame / decimation);
    const double coloured =
        scene_.noise_span > 2 ? 4 * scene_.noise_span * (frame_.layout().antennas + 1) : 0;
    return power_of_two(std::max({fewest, slow, std::min(coloured, 1.0 * kLongestFrame)})) *
           decimation;
}

double Tracker::coherence() const
{
    double most = doppler() > 0 ? 4 * kStillCycles / doppler() : HUGE_VAL;
    // What a column's drift leaves over a window must stay below the noise.
    for (int j = 0; j < scene_.size() && doppler() > 0; ++j) {
        const double noise =
            std::max(scene_.noise, kNegligible * scene_.columns.col(j).squaredNorm());
        most = std::min(most, std::sqrt(12 * noise) / (motion_.velocity(j).norm() + 1e-30));
    }
    return std::max({most, kFewestIndependent * scene_.least_span() * scene_.crop.decimation,
                     1.0 * shortest_frame()});
}

void Tracker::wake()
{
    pace_ = {shortest_frame(), shortest_frame()};
}

bool Tracker::judge(Inputs in, size_t length, uint64_t end, bool alert)
{
    elapsed_ = end - std::exchange(end_, end);
    evidence_ = nullptr;
    earlier_levels_.resize(scene_.size());
    for (int i = 0; i < scene_.size(); ++i)
        earlier_levels_[i] = scene_.sources[i].level;
    frame_.load(in, length);
    // Impulses are dear to find, so they are looked for only in a frame that fails with them.
    for (const bool screened : {false, true}) {
        if (screened) {
            frame_.load(in, length);
            frame_.drop_impulses();
        }
        if (!frame_.usable()) {
            for (Source& source : scene_.sources)
                source.quiet = true;
            return true;
        }
        for (int input = 0; input < scene_.gains.size(); ++input)
            if (frame_.is_faulty(input) != (scene_.gains[input] == 0) &&
                scene_.crop.decimation == 1 &&
                !std::count(scene_.mirrored.begin(), scene_.mirrored.end(), input))
                return evidence_ = nullptr, false;
        mean_ = frame_.mean();
        if (scene_.dc.size())
            frame_.subtract(scene_.dc);
        const double raw = scene_.gains.cwiseAbs2().dot(frame_.moments().diagonal().real());
        frame_.crop(scene_.crop, transforms_);
        const double inside = scene_.gains.cwiseAbs2().dot(frame_.moments().diagonal().real());
        // A short frame spills some of what is inside.
        const bool crop_fits =
            scene_.outside.size() == 0 ||
            raw - inside < kFloorTolerance * scene_.outside.trace().real() + kUnknown * inside;
        meter_.listen(frame_, scene_, combiner_);
        evidence_ = &meter_.weigh(scene_, transforms_);
        if (!screened) // an alarm that a new level explains is no sign of motion
            motion_.predict(scene_, combiner_, end - length / 2.0, alert && !has_new_level());
        if (crop_fits && floor_fits() && outputs_fit() && one_signal_on_two() < chance_gain(1) &&
            !motion_.is_jump(scene_, combiner_, *evidence_))
            return true;
    }
    return false;
}

bool Tracker::has_new_level() const
{
    for (int i = 0; i < scene_.size(); ++i)
        if (!is_within((scene_.sources[i].level + kNegligible) / (earlier_levels_[i] + kNegligible),
                       1 / kUnknown))
            return true;
    return false;
}

bool Tracker::floor_fits() const
{
    if (scene_.floor_size() <= 0)
        return true;
    const double duration = double(frame_.length()) * scene_.crop.decimation;
    double expected = scene_.noise;
    for (int j = 0; j < scene_.size(); ++j)
        expected += motion_.velocity(j).squaredNorm() * duration * duration / 12;
    const double terms = std::max(scene_.floor_size() * frame_.count() / scene_.noise_span, 1.0);
    const double chance = chance_gain(terms) / terms, heard = meter_.floor_power();
    const double count = std::max(frame_.count() / scene_.noise_span - scene_.size(), 1.0) /
                         (frame_.layout().real ? 2 : 1);
    const double uneven =
        2 * chance_gain(std::pow(scene_.floor_size(), 2) / 2) / (scene_.floor_size() * count) +
        scene_.unevenness + scene_.floor_size() * std::pow(1 - scene_.noise / expected, 2);
    return meter_.floor_unevenness() < kFloorTolerance * (uneven + kSharpError) &&
           heard < expected * std::max(chance, kFloorTolerance) &&
           heard * std::pow(chance * kFloorTolerance, 2) > scene_.noise;
}

/// Any level is allowed, up to that at which outputs would be clipped, and down to the noise.
/// With no floor, a newcomer may show only as a ring that blurs.
bool Tracker::outputs_fit() const
{
    for (int i = 0; i < scene_.size(); ++i) {
        const Source& source = scene_.sources[i];
        if (source.level > kLoudest ||
            meter_.power(i) < kNegligible * source.noise * (1 - source.noise))
            return false;
        if (scene_.floor_size() > 0 || !source.has_shape || source.level < kUnknown ||
            source.prefix || (source.varies && !source.is_lasting_ring()))
            continue;
        const double usual = kurtosis(source.history);
        const double chance = 4 * (usual - 1) * std::sqrt(source.span / frame_.count());
        if (usual < 2 - kUnknown && kurtosis(meter_.radial_sums(i)) > usual + chance + kSharpError)
            return false;
    }
    return true;
}

/// The log-likelihood that two outputs hold one signal, as they do of a newcomer among their
/// columns.
double Tracker::one_signal_on_two() const
{
    const auto is_unchanged_ring = [&](int i) {
        return scene_.sources[i].is_lasting_ring() && is_within(scene_.sources[i].level, 1.25);
    };
    double most = 0;
    for (int i = 0; i < scene_.size(); ++i)
        for (int j = 0; j < i; ++j) {
            const Source &first = scene_.sources[i], &second = scene_.sources[j];
            // Chirps and preambles may be in unison, but a newcomer would not leave both rings as
            // they were.
            if (first.established && second.established && first.is_sender() &&
                second.is_sender() && !(is_unchanged_ring(i) && is_unchanged_ring(j)))
                most = std::max(most,
                                one_signal_gain(std::norm(meter_.correlation(i, j)),
                                                first.noise * second.noise /
                                                    (first.level * second.level + kLoading),
                                                frame_.count() / std::min(first.span, second.span) /
                                                    (frame_.layout().real ? 2 : 1)));
        }
    return most;
}

bool Tracker::learn()
{
    // A newcomer would pull the columns towards its own, before a longer frame shows it.
    const bool is_sure = !evidence_ || one_signal_on_two() < chance_gain(1) / 3;
    if (evidence_ && is_sure) {
        motion_.update(scene_, combiner_, *evidence_, Motion::Of::columns);
        for (int i = 0; i < scene_.size(); ++i) {
            if (!scene_.sources[i].quiet) {
                follow_score(i);
                follow_level(i);
            }
        }
        const double terms = scene_.floor_size() * frame_.count() / scene_.noise_span;
        const double heard = std::clamp(meter_.floor_power(), scene_.noise / 4, scene_.noise * 4);
        scene_.noise += (heard - scene_.noise) * terms / (terms + kScoreMemory / 4);
        if (scene_.dc.size())
            follow_dc();
    }
    plan();
    return is_sure;
}

/// A mean is slow to find DC beside a signal near 0 Hz, so in each output the score helps.
void Tracker::follow_dc()
{
    const double count = frame_.count() * scene_.crop.decimation;
    dc_count_ = std::min(dc_count_, kLevelMemory) + count;
    const double rate = count / dc_count_;
    mean_ = (mean_ - scene_.dc).cwiseProduct(scene_.gains);
    move_ = rate * mean_;
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        const Complex by_mean = combiner_.inverse.row(i).conjugate().dot(mean_);
        const double plain = frame_.count() / source.span, scored = evidence_->offset_stiffness[i];
        source.dc_precision =
            source.dc_precision * (1 - count / (kLevelMemory + count)) + plain + scored;
        const Complex step =
            (plain * by_mean + scored * evidence_->offsets[i]) / source.dc_precision;
        move_ += (step - rate * by_mean) * scene_.columns.col(i);
    }
    if (move_.allFinite())
        scene_.dc.array() +=
            (scene_.gains.array() > 0).select(move_.array() / scene_.gains.array(), 0);
}

void Tracker::follow_score(int i)
{
    Source& source = scene_.sources[i];
    if (source.is_copy())
        return;
    accumulate(source.history, meter_.radial_sums(i), std::min(kScoreMemory, 8 * coherence()));
    source.score =
        fit_score(source.history, kernels::kMaxDegree,
                  source.has_shape ? source.score_span : source.span, frame_.layout().real);
    source.has_shape = source.score.evidence > (source.has_shape ? 0.5 : 1);
    // Frames that span a change of level look spiky, but the cells have told all of that.
    source.has_shape &= !source.varies || kurtosis(source.history) < 2;
}

void Tracker::follow_level(int i)
{
    Source& source = scene_.sources[i];
    // Nothing rang the alarm between the frames, so the earlier level held there.
    const double seen = std::min(double(frame_.length()) * scene_.crop.decimation / elapsed_, 1.0);
    const double level = std::min(source.level * seen + earlier_levels_[i] * (1 - seen), kLoudest);
    source.heard_for += elapsed_;
    const double speed = motion_.velocity(i).norm() / scene_.columns.col(i).norm();
    const double rate = std::max(1 / std::min(source.heard_for, kLevelMemory), 6 * speed);
    const double factor = 1 + (level - 1) * std::min(rate * elapsed_, 0.5);
    motion_.scale(i, std::sqrt(factor));
    source.level /= factor;
}

void Tracker::plan()
{
    const int decimation = scene_.crop.decimation;
    size_t shortest = shortest_frame();
    bool settled = true;
    for (const Source& source : scene_.sources) {
        if (source.prefix)
            shortest = std::max<size_t>(shortest, 4 * source.prefix->period * decimation);
        const double dc_error = scene_.dc.size() ? 1 / source.dc_precision : 0;
        const double loss = (source.leak + dc_error) / std::max(source.noise, kNegligible) +
                            source.floor_variance * scene_.floor_size() / scene_.live();
        const bool may_improve =
            source.is_sender() && !source.quiet && (source.has_shape || source.is_resolved());
        settled &= !may_improve || loss < kSettledLoss;
    }
    const double longest = std::max<double>(coherence() / 4, shortest_frame());
    const auto bounded = [&](size_t length, double most) {
        return power_of_two(std::min<double>(length, std::min(most, longest) * M_SQRT1_2));
    };
    if (settled) {
        // The watchdog hears little of a cropped scene.
        pace_.interval = bounded(4 * pace_.interval, decimation > 1 ? 8 * kLongestFrame * decimation
                                                                    : kLongestInterval);
        pace_.length =
            std::min(power_of_two(std::max(kSettledFrame * decimation, shortest)), pace_.interval);
        if (pace_.interval >= kLongestInterval) // so that frames move through a looped waveform
            pace_.interval += pace_.length;
    } else {
        pace_.length = bounded(2 * pace_.length, std::max(kLongestFrame * decimation, shortest));
        pace_.interval = std::max(pace_.length, bounded(pace_.interval / 16, kLongestInterval));
    }
    pace_.length = std::max(pace_.length, shortest_frame());
    pace_.interval = std::max(pace_.interval, pace_.length);
}

void Tracker::aim(uint64_t now, size_t duration)
{
    motion_.expect(now + duration / 2.0, duration, scene_, combiner_);
    combiner_.aim(scene_);
}

} // namespace amlss::linear
