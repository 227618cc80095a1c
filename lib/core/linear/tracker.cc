#include "core/linear/tracker.h"

#include "core/linear/noise_bounds.h"

namespace amlss::linear
{

namespace
{

/// Outputs this much louder, or this much further from their scores, are a new scene.
constexpr double kLoud = 4, kMisfit = 4;

/// Outputs with a higher squared correlation carry one source.
constexpr double kCollision = 0.8;

/// An output whose merit falls to this share of its best may be stuck between two sources.
constexpr double kBlurred = 0.55;

/// Outputs that come to share this much more may be fewer sources than they were.
constexpr double kGrownAlike = 0.15;

/// Samples remembered by a score. A Gaussian source needs more to show that it is none.
constexpr double kScoreMemory = 4096, kGaussianScoreMemory = 32768;

/// The evidence at which a source stops being Gaussian, and becomes so. The gap keeps one near
/// the limit from changing its kind with every frame.
constexpr double kNotGaussian = 2, kGaussianAgain = 0.5;

/// Slight signs of motion take this factor off the time for which the scene has been calm.
constexpr double kUnsettling = 4;

/// The leak, as a share of the noise, at which learning may slow down: 0.04 dB.
constexpr double kHarmlessLeak = 0.01;

/// A settled scene is learned from one frame in this many, and any scene thins out towards that
/// after kPatience samples.
constexpr double kSparsest = 1024, kPatience = 32768;

/// A drift too slow to have shown so far does little harm in this fraction of that time.
constexpr double kCalmPerInterval = 3;

/// A shorter frame would cost more than it could learn.
constexpr double kShortestFrame = 128;

/// An impulse or two can spoil the score's fit alone, but not the width of the ring.
bool recognises(const Source& source)
{
    const RadialSums& sums = source.reading.sums;
    return source.gaussian || source.score.misfit(sums) < kMisfit ||
           ring_width(sums, 1) < 1.5 * ring_width(source.history);
}
} // namespace

Tracker::Tracker(const Layout& layout, Scene& scene, Meter& meter, Structure& structure)
    : layout_(layout), scene_(scene), meter_(meter), structure_(structure), column_(layout.rows())
{
}

void Tracker::start(double time, double count)
{
    moments_ = scene_.subspace.moments();
    floor_.start(scene_.subspace);
    filters_.resize(scene_.sources.size());
    for (size_t i = 0; i < filters_.size(); ++i)
        filters_[i].start(scene_.sources[i], count);
    best_merits_.assign(filters_.size(), 0);
    time_ = time;
    memory_ = calm_ = count;
    noise_colour_ = count / scene_.subspace.count();

    leapt_ = false;
    // Slow tones stay alike for long, and must not end each scene in turn.
    usual_likeness_ = likeness_ / 2 + usual_likeness_ / 2;
    likeness_ = 0;
}

void Tracker::wake()
{
    // With no floor, only a full frame can confirm a change, so that must come quickly.
    calm_ = std::min(calm_, scene_.subspace.floor_size() ? kTrendFrames * kFullFrame : 0);
}

void Tracker::advance(double time)
{
    elapsed_ = time - time_;
    time_ = time;
    for (size_t i = 0; i < filters_.size(); ++i)
        filters_[i].advance(scene_.sources[i], elapsed_);
}

void Tracker::predict(int index, double time, Vector& weights) const
{
    filters_[index].predict(time - time_, weights);
}

Tracker::Verdict Tracker::judge(const Window& frame, double time)
{
    if (!frame.usable())
        return Verdict::quiet;
    advance(time);
    if (scene_.subspace.faults_differ(frame.moments()) ||
        floor_.rejects(scene_.subspace, frame, frame.count() / noise_colour_))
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

bool Tracker::is_lost() const
{
    const auto covariance = [&](size_t i, size_t j) {
        return filters_[i].anchor().dot(scene_.sources[j].weights);
    };
    for (size_t i = 0; i < filters_.size(); ++i)
        for (size_t j = 0; j < i; ++j)
            if (!(std::norm(covariance(i, j)) <
                  kCollision * covariance(i, i).real() * covariance(j, j).real()))
                return true;
    return leapt_ ||
           (scene_.subspace.floor_size() == 0 && likeness_ > usual_likeness_ + kGrownAlike);
}

bool Tracker::has_blurred()
{
    bool blurred = likeness_ > usual_likeness_ + kGrownAlike;
    if (blurred)
        usual_likeness_ = likeness_;
    for (size_t i = 0; i < filters_.size(); ++i) {
        const Source& source = scene_.sources[i];
        double& best = best_merits_[i];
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
    update_weights();
    structure_.impose(scene_.subspace, scene_.sources);
    for (size_t i = 0; i < filters_.size(); ++i)
        filters_[i].hold_level(scene_.sources[i], frame.count());
}

void Tracker::compare_outputs(const Window& frame)
{
    likeness_ = 0;
    const Sources& sources = scene_.sources;
    for (size_t i = 1; i < sources.size(); ++i) {
        column_.noalias() = frame.moments().lazyProduct(sources[i].weights);
        const double chance = 8 * sources[i].colour / frame.count();
        for (size_t j = 0; j < i; ++j)
            likeness_ = std::max(likeness_,
                                 std::norm(sources[j].weights.dot(column_)) /
                                         (sources[i].reading.power() * sources[j].reading.power()) -
                                     chance - sources[i].noise_odds() * sources[j].noise_odds());
    }
}

void Tracker::read(const Window& frame)
{
    for (size_t i = 0; i < filters_.size(); ++i) {
        Source& source = scene_.sources[i];
        accumulate(source.history, source.reading.sums,
                   source.gaussian ? kGaussianScoreMemory : kScoreMemory);
        source.score = fit_score(source.history, kernels::kMaxDegree, source.colour, layout_.real);
        const double share = frame.count() / source.history.count();
        source.colour += share * (meter_.take_gradient(frame, i) - source.colour);
        const double information = source.score.sure_merit / source.colour;
        const bool gaussian =
            source.score.evidence < (source.gaussian ? kNotGaussian : kGaussianAgain);
        if (gaussian != source.gaussian)
            source.variance = kUnknown;
        source.gaussian = gaussian;

        source.reading.variance = 1 / (information * frame.count() + 1);
        if (scene_.subspace.floor_size() == 0 && frame.length() >= kFullFrame) {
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
    if (floor_.surprise() > 1) {
        if (memory_ <= 2 * std::max(shortest, frame.count()))
            floor_.loosen();
        memory_ /= 1 + floor_.surprise();
        calm_ /= kUnsettling;
    } else
        floor_.tighten();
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

void Tracker::update_weights()
{
    using Motion = WeightFilter::Motion;
    for (size_t i = 0; i < filters_.size(); ++i) {
        const Motion motion = filters_[i].update(scene_.subspace, scene_.sources[i]);
        if (motion != Motion::none)
            calm_ = motion == Motion::lag ? calm_ / kUnsettling : 0;
        leapt_ |= motion == Motion::leap;
    }
}

double Tracker::lag_limit() const
{
    double limit = HUGE_VAL;
    for (size_t i = 0; i < filters_.size(); ++i) {
        const double speed = filters_[i].speed(scene_.subspace);
        limit = std::min(
            limit, std::sqrt(4 * kHarmlessLeak * scene_.sources[i].noise_that_matters() / speed));
    }
    return limit;
}

Tracker::Pace Tracker::pace() const
{
    const double shortest = std::max(kShortestFrame, 8.0 * layout_.inputs());
    const double longest = std::max(kFullFrame, 2 * shortest);
    const bool exact =
        std::all_of(scene_.sources.begin(), scene_.sources.end(), [](const Source& source) {
            // The variances are least certain for oversampled signals.
            return source.leak * source.colour * source.colour <
                   kHarmlessLeak * source.noise_that_matters();
        });
    const double settled = exact ? calm_ / kCalmPerInterval : longest * calm_ / kPatience;
    const double limit = lag_limit();
    const double interval =
        std::clamp(std::min(std::max(settled, std::min(calm_ / 2, longest)), limit), shortest,
                   kSparsest * longest);
    return {kernels::Planes::padded(std::min(interval, longest)), kernels::Planes::padded(interval),
            limit};
}

} // namespace amlss::linear
