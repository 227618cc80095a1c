#include "core/linear/survey.h"

namespace amlss::linear
{

namespace
{
/// Two outputs are the same if they differ by no more than this share, plus so many variances.
constexpr double kSameLeak = 0.01, kSameVariances = 10;

/// A tracked output that no found one explains this much of is no source.
constexpr double kAbsent = 0.8;

/// Fewer samples than this may miss that the outputs are mixtures.
constexpr double kSamplesToClear = 4096;

/// A search cannot miss a source whose merit times its samples is this.
constexpr double kPlainMerit = 500;

/// Faint sources take this many samples to find, which only a still scene can spare.
constexpr size_t kLongSurvey = 8192;

/// The wait grows by the first with each survey, up to the second, in windows.
constexpr uint64_t kBackoff = 4, kLongestWait = 8192;

/// A moving scene can seldom afford a survey, and waits this many times as long.
constexpr uint64_t kMovingBackoff = 64;

/// Found x tracked: the correlations of their outputs, on the samples of the search.
Matrix correlations(const Scene& found, const Scene& tracked)
{
    return whitened(found.subspace, found.sources).colwise().normalized().adjoint() *
           whitened(found.subspace, tracked.sources).colwise().normalized();
}

/// Whether a search might find more than the tracker can: a port is not locked, or there are axes
/// on which a source could rise unnoticed.
bool is_doubtful(const Scene& scene)
{
    const Sources& sources = scene.sources;
    const int floor = scene.subspace.floor_size();
    return sources.empty() || scene.subspace.has_new_mean() || floor == 1 ||
           scene.subspace.rank() > int(sources.size()) ||
           !std::all_of(sources.begin(), sources.end(), [&](const Source& source) {
               return source.locked() && (floor > 0 || source.is_thin_ring());
           });
}

} // namespace

void SurveyClock::start(const Scene& scene, uint64_t time)
{
    rank_ = std::max(scene.subspace.rank(), scene.subspace.counted_rank());
    last_ = time;
    wait_ = window_ / 2;
}

void SurveyClock::restart(const Scene& scene, uint64_t time)
{
    const uint64_t kept = wait_ / (kBackoff * kBackoff);
    start(scene, time);
    wait_ = std::max(wait_, kept);
}

void SurveyClock::note_survey(uint64_t time)
{
    last_ = time;
    wait_ = std::min(kBackoff * wait_, kLongestWait * window_);
}

bool SurveyClock::is_due(const Scene& scene, uint64_t time, double lag_limit) const
{
    return time - last_ >= wait_ * (lag_limit < window_ / 2 ? kMovingBackoff : 1) &&
           (is_doubtful(scene) || scene.subspace.counted_rank() > rank_);
}

size_t SurveyClock::length(double lag_limit) const
{
    return lag_limit > kLongSurvey && wait_ > window_ / 2 ? kLongSurvey : window_;
}

bool improves_on(const Scene& found, const Scene& tracked)
{
    if (found.sources.size() > tracked.sources.size())
        return true;
    const auto is_mixed = [](const Scene& scene) {
        return std::any_of(scene.sources.begin(), scene.sources.end(),
                           [](const Source& source) { return source.shared > 0; });
    };
    const bool can_clear =
        found.sources.empty() || found.sources[0].history.count() > kSamplesToClear;
    if ((is_mixed(found) != is_mixed(tracked) && (is_mixed(found) || can_clear)) ||
        (found.subspace.has_dc() && !tracked.subspace.has_dc()))
        return true;
    const Eigen::ArrayXXd shared = correlations(found, tracked).cwiseAbs2();
    for (int i = 0; i < shared.rows(); ++i)
        if (!found.sources[i].gaussian &&
            !(1 - shared.row(i) <
              kSameLeak + kSameVariances * found.subspace.live() * found.sources[i].variance)
                 .any())
            return true;
    for (int k = 0; k < shared.cols(); ++k) {
        const Source& old = tracked.sources[k];
        // With taps, any filter of a Gaussian source is as good, so only the count tells.
        const bool must_show =
            old.gaussian ? shared.rows() < shared.cols()
                         : old.score.merit * found.subspace.count() > kPlainMerit * old.colour;
        if (must_show && !(shared.col(k) > kAbsent).any())
            return true;
    }
    return false;
}

void inherit(Scene& found, const Scene& tracked)
{
    const Matrix shared = correlations(found, tracked);
    for (int i = 0; i < shared.rows(); ++i)
        for (int k = 0; k < shared.cols(); ++k) {
            Source& source = found.sources[i];
            const Source& old = tracked.sources[k];
            const double allowed = 3 * found.subspace.live() * source.variance;
            if (!source.gaussian && !old.gaussian && old.variance < source.variance &&
                1 - std::norm(shared(i, k)) < allowed) {
                source.free_weights = old.free_weights;
                source.variance = old.variance;
            }
        }
}

} // namespace amlss::linear
