#include "core/linear/tracker.h"

#include "core/linear/noise_bounds.h"

namespace amlss::linear
{

namespace
{
/// A frame whose floor has an axis this much above, or a mean this far below, is a new scene.
constexpr double kFloorRise = 0.9, kFloorFall = 0.3;

/// Moving sources spill onto the floor in bursts, up to this many times what they usually do.
constexpr double kUnrest = 20;

/// Outputs this much louder, or this much further from their scores, are a new scene.
constexpr double kLoud = 4, kMisfit = 4;

/// Outputs with a higher squared correlation carry one source.
constexpr double kCollision = 0.8;

/// An output whose merit falls to this share of its best may be stuck between two sources.
constexpr double kBlurred = 0.55;

/// Outputs that come to share this much more may be fewer sources than they were.
constexpr double kGrownAlike = 0.15;

/// Samples remembered, at most: by the weights and moments, and by the scores.
constexpr double kLongestMemory = 1 << 18, kScoreMemory = 4096;

/// The frames over which steps are averaged to notice drift.
constexpr double kDriftFrames = 6;

/// One step this many times beyond chance needs no second to confirm it.
constexpr double kJump = 2;

/// A leak this large may lie in the pull of a false optimum.
constexpr double kLeap = 0.05;

/// The leak, as a share of the noise, at which learning may slow down: 0.04 dB.
constexpr double kHarmlessLeak = 0.01;

/// A settled scene is learned from one frame in this many, and any scene thins out towards that
/// after kPatience samples.
constexpr double kSparsest = 1024, kPatience = 32768;

/// A drift too slow to have shown so far does little harm in this fraction of that time.
constexpr double kCalmPerInterval = 3;
constexpr double kShortestFrame = 128, kLongestFrame = 512;

/// The level follows fading over this many samples, slowly enough to leave AM alone.
constexpr double kLevelTime = 16384;

/// It also rests on this many independent samples per unit of their power's variance, which keeps
/// its jitter 45 dB down.
constexpr double kLevelSamples = 8192;

/// An impulse or two can spoil the score's fit alone, but not the width of the ring.
bool recognises(const Source& source)
{
    const RadialSums& sums = source.reading.sums;
    return source.gaussian || source.score.misfit(sums) < kMisfit ||
           ring_width(sums, 1) < 1.5 * ring_width(source.history);
}
} // namespace

Tracker::Tracker(const Layout& layout, Scene& scene, Meter& meter, Structure& structure)
    : layout_(layout), scene_(scene), meter_(meter), structure_(structure)
{
}

void Tracker::start(double time, double count)
{
    const int rows = layout_.rows();
    moments_ = scene_.subspace.moments();
    on_floor_.resize(rows, scene_.subspace.floor_size());
    floor_moments_.resize(on_floor_.cols(), on_floor_.cols());
    step_ = surprise_ = Vector::Zero(rows);
    Track track;
    track.drift = track.mean_surprise = track.last_surprise = track.anchor = step_;
    track.level_count = count;
    tracks_.assign(scene_.sources.size(), track);
    for (size_t i = 0; i < tracks_.size(); ++i)
        tracks_[i].scatter = std::sqrt(scene_.sources[i].colour);
    time_ = time;
    memory_ = calm_ = count;
    noise_colour_ = count / scene_.subspace.count();
    floor_scatter_ = 1;
    unrest_ = 0;
    leapt_ = false;
    // Slow tones stay alike for long, and must not end each scene in turn.
    usual_likeness_ = likeness_ / 2 + usual_likeness_ / 2;
    likeness_ = 0;
}

void Tracker::wake()
{
    // With no floor, only a full frame can confirm a change, so that must come quickly.
    calm_ = std::min(calm_, scene_.subspace.floor_size() ? kDriftFrames * kLongestFrame : 0);
}

void Tracker::advance(double time)
{
    elapsed_ = time - time_;
    time_ = time;
    for (size_t i = 0; i < tracks_.size(); ++i) {
        Source& source = scene_.sources[i];
        Track& track = tracks_[i];
        source.weights += elapsed_ * track.drift;
        source.free_weights += elapsed_ * track.drift;
        source.variance += elapsed_ * (2 * track.cross_variance + elapsed_ * track.drift_variance);
        track.cross_variance += elapsed_ * track.drift_variance;
    }
}

void Tracker::predict(int index, double time, Vector& weights) const
{
    weights += (time - time_) * tracks_[index].drift;
}

bool Tracker::floor_changed(const Window& frame)
{
    const Subspace& subspace = scene_.subspace;
    const int size = subspace.floor_size();
    floor_surprise_ = 0;
    if (size == 0)
        return false;
    const auto axes = subspace.whitening().middleCols(1 + subspace.rank(), size);
    on_floor_.noalias() = frame.moments() * axes;
    floor_moments_.noalias() = axes.adjoint() * on_floor_;
    const double level = floor_moments_.trace().real() / size;
    floor_moments_.diagonal().array() -= 1;
    const double distance = floor_moments_.squaredNorm();
    const double sampling = noise_colour_ / frame.count() + 1 / subspace.count();
    floor_surprise_ = distance / ((size * size + 6 * size + 4) * sampling * floor_scatter_);
    const double chance = (3 * size * size + 6 * size + 6) * sampling * floor_scatter_;
    if (!(level > kFloorFall && distance < kFloorRise * kFloorRise + chance + kUnrest * unrest_))
        return true;
    unrest_ += (std::max(distance - size * size * sampling, 0.0) - unrest_) / kDriftFrames;
    return false;
}

Tracker::Verdict Tracker::judge(const Window& frame, double time)
{
    if (!frame.usable())
        return Verdict::quiet;
    advance(time);
    if (scene_.subspace.faults_differ(frame.moments()) || floor_changed(frame))
        return Verdict::changed;
    meter_.listen(frame, scene_.sources);
    const bool has_floor = scene_.subspace.floor_size() > 0;
    Verdict verdict = Verdict::fits;
    for (Source& source : scene_.sources) {
        const double power = source.reading.power(), spread = kurtosis(source.history);
        source.quiet = power < source.quiet_level();
        if (!(power < kLoud * spread * spread))
            return Verdict::changed;
        if (source.quiet)
            verdict = Verdict::quiet;
        // Without a floor to watch, a change shows only in the outputs themselves.
        if (!has_floor && (source.quiet ? power < 0.01 * source.noise : !recognises(source)))
            return Verdict::changed;
    }
    return verdict;
}

bool Tracker::recognises_outputs() const
{
    return std::all_of(scene_.sources.begin(), scene_.sources.end(), recognises);
}

double Tracker::output_power(const Vector& weights) const
{
    return scene_.subspace.colouring().adjoint().lazyProduct(weights).squaredNorm();
}

bool Tracker::is_lost() const
{
    for (size_t i = 0; i < tracks_.size(); ++i) {
        const double power = tracks_[i].anchor.dot(scene_.sources[i].weights).real();
        for (size_t j = 0; j < i; ++j)
            if (!(std::norm(tracks_[i].anchor.dot(scene_.sources[j].weights)) <
                  kCollision * power * tracks_[j].anchor.dot(scene_.sources[j].weights).real()))
                return true;
    }
    return leapt_ ||
           (scene_.subspace.floor_size() == 0 && likeness_ > usual_likeness_ + kGrownAlike);
}

bool Tracker::has_blurred()
{
    bool blurred = likeness_ > usual_likeness_ + kGrownAlike;
    if (blurred)
        usual_likeness_ = likeness_;
    for (size_t i = 0; i < tracks_.size(); ++i) {
        const Source& source = scene_.sources[i];
        double& best = tracks_[i].best_merit;
        if (source.score.merit < kBlurred * best)
            blurred = true;
        else if (source.gaussian || source.score.merit < best)
            continue;
        best = source.gaussian ? 0 : source.score.merit;
    }
    return blurred;
}

void Tracker::learn(const Window& frame)
{
    calm_ += elapsed_;
    compare_outputs(frame);
    read(frame);
    update_moments(frame);
    for (size_t i = 0; i < tracks_.size(); ++i)
        update_weights(scene_.sources[i], tracks_[i]);
    structure_.impose(scene_.subspace, scene_.sources);
    for (size_t i = 0; i < tracks_.size(); ++i)
        hold_level(scene_.sources[i], tracks_[i], frame.count());
}

void Tracker::compare_outputs(const Window& frame)
{
    likeness_ = 0;
    const Sources& sources = scene_.sources;
    for (size_t i = 1; i < sources.size(); ++i) {
        step_.noalias() = frame.moments().lazyProduct(sources[i].weights);
        const double chance = 8 * sources[i].colour / frame.count();
        for (size_t j = 0; j < i; ++j)
            likeness_ = std::max(likeness_,
                                 std::norm(sources[j].weights.dot(step_)) /
                                         (sources[i].reading.power() * sources[j].reading.power()) -
                                     chance - sources[i].noise_odds() * sources[j].noise_odds());
    }
}

void Tracker::read(const Window& frame)
{
    for (size_t i = 0; i < tracks_.size(); ++i) {
        Source& source = scene_.sources[i];
        accumulate(source.history, source.reading.sums, kScoreMemory * (source.gaussian ? 8 : 1));
        source.score = fit_score(source.history, kernels::kMaxDegree, source.colour, layout_.real);
        const double share = frame.count() / source.history.count();
        source.colour += share * (meter_.take_gradient(frame, i) - source.colour);
        const double information = source.score.sure_merit / source.colour;
        // The margin keeps a source near the limit from changing its kind with every frame.
        const bool gaussian = source.score.evidence < (source.gaussian ? 2 : 0.5);
        if (gaussian != source.gaussian)
            source.variance = kUnknown;
        source.gaussian = gaussian;

        source.reading.variance = 1 / (information * frame.count() + 1);
        if (scene_.subspace.floor_size() == 0 && frame.length() >= kLongestFrame) {
            source.spectral_floor =
                std::sqrt(source.spectral_floor * spectral_floor(frame, meter_.output(i)));
            source.ring_noise = std::sqrt(source.ring_noise * ring_noise(frame, meter_.output(i)));
        }
    }
    meter_.compare_spectra(frame);
}

/// The moments must be as fresh as the freshest weights, since they scale the steps.
void Tracker::update_moments(const Window& frame)
{
    const double shortest = 16 * layout_.rows();
    if (floor_surprise_ > 1) {
        if (memory_ <= 2 * std::max(shortest, frame.count()))
            floor_scatter_ *= 1.1;
        memory_ /= 1 + floor_surprise_;
        calm_ /= 4;
    } else
        floor_scatter_ = std::max(1.0, 0.99 * floor_scatter_);
    for (const Source& source : scene_.sources)
        if (!source.gaussian)
            memory_ =
                std::min(memory_, 2 * frame.count() * source.reading.variance / source.variance);
    memory_ = std::clamp(memory_, shortest, kLongestMemory) + frame.count();
    const double share = frame.count() / memory_;
    moments_ += share * (frame.moments() - moments_);
    noise_colour_ += share * (frame.noise_colour() - noise_colour_);
    scene_.subspace.update(moments_, memory_ / noise_colour_);
}

void Tracker::update_weights(Source& source, Track& track)
{
    const Matrix& whitening = scene_.subspace.whitening();
    track.anchor.noalias() = moments_.lazyProduct(source.weights);
    track.anchor_power = track.anchor.dot(source.weights).real();
    if (source.gaussian) {
        source.free_weights = source.weights;
        if (source.reading.variance == 0 || source.reading.variance >= kUnknown)
            return;
    }
    step_.noalias() = whitening.adjoint().lazyProduct(source.reading.gradient);
    step_ *= std::min(1.0, 0.5 / step_.norm()); // as far as the likelihood is quadratic
    surprise_ = source.weights - source.free_weights;
    surprise_.noalias() -= whitening.lazyProduct(step_);
    notice_drift(source, track);

    const double measured = source.reading.variance * track.scatter;
    source.variance = std::clamp(source.variance,
                                 measured * source.reading.sums.count() / kLongestMemory, kUnknown);
    const double gain = source.variance / (source.variance + measured);
    const double drift_gain = track.cross_variance / (source.variance + measured);
    source.free_weights += gain * surprise_;
    track.drift += drift_gain * surprise_;
    track.drift_variance = std::max(track.drift_variance - drift_gain * track.cross_variance, 0.0);
    track.cross_variance *= 1 - gain;
    source.variance *= 1 - gain;
}

/// Surprises that repeat are lag. Those that do not tell how much the measurements really scatter.
void Tracker::notice_drift(Source& source, Track& track)
{
    const double axes = std::max(scene_.subspace.live() - 1, 1);
    const double variance = source.reading.variance + source.variance;
    if (track.last_variance > 0) {
        track.last_surprise -= surprise_;
        const double shown =
            output_power(track.last_surprise) / (axes * (variance + track.last_variance));
        track.scatter +=
            (std::clamp(shown, 0.25, 3 * track.scatter) - track.scatter) / (2 * kDriftFrames);
    }
    track.last_surprise = surprise_;
    track.last_variance = variance;

    const double share = 1 / kDriftFrames;
    track.mean_surprise += share * (surprise_ - track.mean_surprise);
    track.mean_variance =
        (1 - share) * (1 - share) * track.mean_variance + share * share * variance;
    // Scatter beyond the prediction may all lie along one axis, which has a long tail.
    const double chance =
        axes + 4 * std::sqrt(axes) + 4 + 9 * axes * std::max(track.scatter - 1, 0.0);
    const double jump = output_power(surprise_), lag = output_power(track.mean_surprise);
    // An error lies along few axes, but the filter has one variance for all. Half of it is put
    // down to a drift over the `span` in which it arose.
    const auto admit = [&](double error, double span) {
        const double added = error / std::sqrt(axes);
        source.variance += added;
        track.cross_variance += added / (2 * span);
        track.drift_variance += added / (2 * span * span);
    };
    if (jump > kJump * chance * variance) {
        admit(jump, std::max(elapsed_, kDriftFrames * kLongestFrame));
        leapt_ |= jump > kLeap && !source.gaussian;
        track.last_variance = 0;
        calm_ = 0;
    } else if (lag > chance * track.mean_variance) {
        admit(lag, kDriftFrames * std::max(elapsed_, 1.0));
        track.mean_surprise *= 0.5;
        calm_ /= 4;
    }
}

/// Steps and structure may turn the weights, but not the source's gain and phase in the output.
void Tracker::hold_level(Source& source, Track& track, double count) const
{
    const double spread = kurtosis(source.history);
    track.level_count += count;
    const double steady = count / (count + kLevelSamples * source.colour * (spread - 1));
    const double share =
        std::max(count / track.level_count, std::min(elapsed_ / kLevelTime, steady));
    const double correction = 1 / std::sqrt(1 + share * (source.reading.power() - 1));
    const double wanted = track.anchor_power * correction;
    source.weights *= wanted / track.anchor.dot(source.weights);
    source.free_weights *= wanted / track.anchor.dot(source.free_weights);
    track.drift *= correction;
}

double Tracker::lag_limit() const
{
    double limit = HUGE_VAL;
    for (size_t i = 0; i < tracks_.size(); ++i) {
        const double speed = output_power(tracks_[i].drift) + tracks_[i].drift_variance;
        limit = std::min(
            limit, std::sqrt(4 * kHarmlessLeak * scene_.sources[i].noise_that_matters() / speed));
    }
    return limit;
}

Tracker::Pace Tracker::pace() const
{
    const double shortest = std::max(kShortestFrame, 8.0 * layout_.inputs());
    const double longest = std::max(kLongestFrame, 2 * shortest);
    const bool exact =
        std::all_of(scene_.sources.begin(), scene_.sources.end(), [](const Source& source) {
            // The variances are least certain for oversampled signals.
            return source.leak * source.colour * source.colour <
                   kHarmlessLeak * source.noise_that_matters();
        });
    const double settled = exact ? calm_ / kCalmPerInterval : longest * calm_ / kPatience;
    const double interval =
        std::clamp(std::min(std::max(settled, std::min(calm_ / 2, longest)), lag_limit()), shortest,
                   kSparsest * longest);
    return {kernels::Planes::padded(std::min(interval, longest)),
            kernels::Planes::padded(interval)};
}

} // namespace amlss::linear
