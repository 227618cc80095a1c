// What the learner can do only when it has the whole record.

#include "core/runtime/learner.h"
#include "core/runtime/windows.h"
#include "core/scene/claims.h"

#include <utility>

namespace amlss::linear
{

bool Learner::fit_whole(Inputs in, size_t count)
{
    if (count > kLongestSearch * 4)
        return false;
    if (count > kSurveyLength) {
        Window window(layout_);
        window.load(in, std::min(count, kLongestSearch / 2));
        window.drop_impulses();
        if (count > kSurveyLength * window.signal_span())
            return false;
    }
    position_ = count;
    if (auto found = search(in, count, true, false))
        commit(std::move(*found), count, 0);
    // One still scene has every source in its last half, and explains each part.
    const size_t part = count / kRecentWindows;
    const bool is_long = has_scene_ && part >= 2 * kShortestWindow;
    bool is_one =
        !is_long || (tracker_.coherence() > count && !scene_.count([](const Source& source) {
            return source.is_sender() && source.quiet;
        }));
    const Scene whole = scene_;
    std::vector<const Sample*> rows(layout_.inputs());
    for (size_t first = 0;
         is_long && is_one && first + part <= count && part >= tracker_.shortest_frame() / 2;
         first += part) {
        std::transform(in, in + rows.size(), rows.begin(),
                       [&](const Sample* row) { return row + first; });
        // A radio's own distortion comes and goes with the signals.
        is_one = tracker_.judge(rows.data(), part, count, false) ||
                 (scene_.floor_size() > 0 && 2 * meter_.floor_power() < scene_.noise);
    }
    scene_ = whole;
    if (!is_one) {
        position_ = 0;
        reset();
    }
    return is_one;
}

void Learner::finish()
{
    if (recent_ && recent_->start != long_.start && position_ > recent_->start)
        search_recent();
    if (long_.start < (in_doubt() ? position_ : scene_.crop.decimation > 1 ? committed_at_ : 0))
        search_long(true);
}

void Learner::rewind()
{
    roster_.remember(scene_);
    const bool is_sound = !in_doubt() && !is_stale_;
    roster_.dismiss(is_sound);
    position_ = 0;
    if (!is_sound)
        return restart();
    left_at_ = committed_at_ = changed_at_ = remembered_at_ = 0;
    recent_.reset();
    long_ = {0, kSurveyLength * scene_.crop.decimation, 0};
    rest_ = 0;
    tracker_.rewind();
    plan_frame(0);
}

} // namespace amlss::linear
