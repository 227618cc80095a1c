#include "core/runtime/learner.h"

#include "core/runtime/windows.h"
#include "core/scene/claims.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// Samples between the watchdog's probes when a first sample is at stake, or only the outputs can
/// show a change. A free port doubles it, and busy ports beside a floor double it twice or thrice.
constexpr size_t kEagerInterval = 32;

} // namespace

Learner::Learner(const Layout& layout, int num_ports, Schedule& schedule)
    : layout_(layout), schedule_(schedule), history_(layout.inputs()),
      search_(layout, meter_, transforms_), tracker_(layout, scene_, meter_, transforms_),
      roster_(layout, num_ports), watchdog_(layout.inputs()), sentry_(layout.inputs()),
      beams_(schedule.silence())
{
    reset();
}

size_t Learner::first_window() const
{
    return tracker_.shortest_frame();
}

/// The first sample from `position` on that is sure not to have been put out.
uint64_t Learner::reachable(uint64_t position) const
{
    return std::max(position, before(position_, lookahead_));
}

size_t Learner::observe(Inputs in, size_t count)
{
    uint64_t first = UINT64_MAX, stop = UINT64_MAX;
    for (const Span* span : {has_scene_ ? &frame_ : nullptr, recent_ ? &*recent_ : nullptr, &long_})
        if (span) {
            first = std::min(first, span->start);
            stop = std::min(stop, span->due);
        }
    count = std::min<uint64_t>(count, (first > position_ ? first : stop) - position_);
    if (const int id = sentry_.watch(in, count); id >= 0) {
        welcome(id);
        return 0;
    }
    const bool alarm = watchdog_.watch(in, position_, count);
    if (first <= position_)
        history_.append(in, count, position_, first);
    position_ += count;

    if (alarm) {
        const uint64_t suspect_from = watchdog_.suspect_from();
        tracker_.wake();
        alert_ = true;
        plan_frame(position_);
        frame_.changed_at = suspect_from;
    } else if (has_scene_ && position_ == frame_.due)
        on_frame();
    if (recent_ && position_ == recent_->due)
        search_recent();
    if (position_ == long_.due)
        search_long(false);
    return count;
}

void Learner::skip(size_t count)
{
    position_ += count;
    tracker_.pause(count);
    const auto move = [&](Span& span) {
        span = {position_, position_ + span.due - span.start, position_};
    };
    if (recent_)
        move(*recent_);
    move(long_);
    frame_ = {position_, position_ + tracker_.shortest_frame(), position_};
    alert_ = true;
    watchdog_.disarm();
}

void Learner::reset()
{
    roster_.clear();
    known_noise_ = known_noise_span_ = HUGE_VAL;
    restart();
}

void Learner::restart()
{
    scene_ = Scene();
    left_at_ = committed_at_ = fitted_for_ = escapes_until_ = 0;
    has_scene_ = retuned_ = false;
    sentry_.stand_down();
    watchdog_.disarm();
    schedule_.post(position_, schedule_.silence());
    start_afresh();
}

void Learner::retune()
{
    if (has_scene_ && !recent_)
        roster_.remember(scene_);
    retuned_ = true;
    sentry_.stand_down();
    start_afresh();
}

void Learner::load(Beams beams)
{
    reset();
    for (int port = 0; port < beams.num_ports(); ++port)
        if (!beams.of(port).isZero(0))
            beams.ids[port] = roster_.reserve(
                port, beams.of(port).tail(layout_.inputs()).conjugate().cast<Complex>());
    schedule_.post(position_, beams);
    // Good weights should not give way to a rough first fit.
    recent_->due = position_ + kRecentWindows * first_window();
}

void Learner::pin(int port, const Vector& column)
{
    roster_.pin(port, column, scene_);
    if (!has_scene_)
        return;
    fill_beams();
    schedule_.post(position_, beams_);
}

/// No window reaches back before this sample.
void Learner::start_afresh()
{
    long_.start = UINT64_MAX;
    on_change(position_, position_);
}

void Learner::on_change(uint64_t start, uint64_t changed_at)
{
    changed_at_ = changed_at;
    recent_ = Span{start, start + first_window(), changed_at};
    if (long_.start > start || !in_doubt())
        long_ = {start, start + 2 * kRecentWindows * first_window(), changed_at};
    rest_ = 0;
    gave_up_ = false;
}

void Learner::on_frame()
{
    const Span frame = frame_;
    const bool was_alert = std::exchange(alert_, false);
    const size_t length = position_ - frame.start;
    const bool fits = tracker_.judge(history_.from(frame.start), length, position_, was_alert);
    fitted_for_ = fits ? fitted_for_ + (position_ - frame.changed_at) : 0;
    is_stale_ = !fits;
    // The first searches after a change may well be too rough to fit the next frame.
    if (!fits && (!recent_ || (committed_at_ > recent_->start &&
                               frame.start >= recent_->start + kRecentWindows * kShortestWindow))) {
        roster_.remember(scene_);
        remembered_at_ = frame.start;
        decision_.samples = length;
        note("change");
        has_changed_ = true;
        if (is_moving())
            escapes_until_ = position_ + kSurveyLength / 2 * scene_.crop.decimation;
        // The frame after an alarm is all of the new scene. Another may begin in the old one.
        on_change(was_alert ? frame.start : position_, frame.changed_at);
        recent_->due = std::max(recent_->due, position_);
        tracker_.wake();
        alert_ = true;
    } else if (fits) {
        if (tracker_.learn())
            roster_.take_attendance(scene_, frame.start, position_);
        let_quiet_sources_go();
    }
    plan_frame(position_);
    for (Source& source : scene_.sources)
        source.established |= is_known(source, source.heard_for, scene_.crop);
    if (long_.start > position_ && !gave_up_ && in_doubt()) {
        long_ = {position_, position_ + kRecentWindows * first_window(), position_};
        rest_ = 0;
    }
}

/// Whether the null that is kept on a source is what drowns another in noise.
bool Learner::is_in_the_way(int index) const
{
    const Matrix& error = tracker_.combiner().error;
    for (int i = 0; i < scene_.size(); ++i)
        if (const Source& source = scene_.sources[i];
            i != index && source.is_sender() && !source.quiet && source.noise > kUnknown &&
            2 * std::norm(error(i, index)) > source.noise * error(index, index).real())
            return true;
    return false;
}

void Learner::let_quiet_sources_go()
{
    for (int i = scene_.size() - 1; i >= 0; --i) {
        if (scene_.sources[i].id < 0)
            continue;
        Roster::Member& member = roster_.member(scene_.sources[i].id);
        const uint64_t hold = is_in_the_way(i)
                                  ? std::min(member.hold, kFirstHold * scene_.crop.decimation)
                                  : member.hold;
        if (!member.quiet_since || position_ - *member.quiet_since < hold)
            continue;
        scene_.sources[i].quiet = false;
        scene_.sources[i].level = 1;
        member.remember(scene_.sources[i], scene_.raw_column(i));
        member.claim = claim(i);
        member.present = false;
        if (member.port >= 0 && !schedule_.latest().is_silent(member.port)) {
            const auto row = schedule_.latest().of(member.port);
            member.weights.assign(row.begin() + 1, row.end());
            schedule_.close(member.port, reachable(*member.quiet_since));
        }
        // The noise shows for the first time, or the crop has nothing left to hold.
        if (!recent_ && (scene_.noise_span > 2 || scene_.crop.decimation > 1))
            on_change(position_, position_);
        tracker_.drop(i);
        left_at_ = position_;
        decision_.samples = hold;
        note("source left");
    }
}

void Learner::welcome(int id)
{
    Roster::Member& member = roster_.member(id);
    member.present = true;
    member.note_heard(position_, position_);
    tracker_.add(member.last);
    decision_.samples = 1;
    note("source returned");
    alert_ = true;
    roster_.remember(scene_);
    if (!recent_) // one sample is no proof that it is the same transmitter
        on_change(position_, position_);
    recent_->is_urgent = true;
    // A packet may rise slowly. That can be had only with look-ahead.
    plan_frame(reachable(before(position_, kShortestWindow / 2)));
}

void Learner::post_sentry()
{
    sentry_.stand_down();
    if (scene_.floor_size() == 0 || retuned_ || is_stale_)
        return;
    for (const Roster::Member& member : roster_.members())
        if (!member.present && member.port >= 0 && member.last.source.established &&
            is_new_direction(scene_, tracker_.combiner(), member.last.column))
            sentry_.expect(scene_, member.last);
}

/// Plans the next frame, and posts the beams that serve until its end, as from `from`.
void Learner::plan_frame(uint64_t from)
{
    auto [length, interval] = tracker_.pace();
    for (const Roster::Member& member : roster_.members())
        if (member.present && member.quiet_since) // it may have left by then
            interval = std::clamp<uint64_t>(before(*member.quiet_since + member.hold, position_),
                                            length, interval);
    frame_ = {position_ + interval - length, position_ + interval, position_};
    if (from < position_) { // the middle of the past suits it best
        tracker_.aim(from, position_ - from);
        fill_beams();
        schedule_.post(from, beams_);
    }
    tracker_.aim(position_, interval);
    fill_beams();
    schedule_.post(position_, beams_);

    post_sentry();
    size_t between = kEagerInterval * scene_.crop.decimation;
    if (!lookahead_ && !has_soft_square())
        between *= roster_.has_free_port() ? 2 : interval > kSurveyLength * 2 ? 8 : 4;
    // Short frames that follow on each other see all that a probe would.
    if (interval <= 2 * tracker_.shortest_frame())
        watchdog_.disarm();
    else
        watchdog_.arm(scene_, tracker_.combiner(), between);
}

bool Learner::is_moving() const
{
    return has_scene_ && tracker_.coherence() < kSurveyLength * scene_.crop.decimation;
}

bool Learner::has_soft_square() const
{
    return scene_.floor_size() == 0 &&
           count_heard(scene_, [](const Source& source) { return !source.is_ring_in_noise(); });
}

Claim Learner::claim(int index) const
{
    return claim_of(scene_, tracker_.combiner(), index, is_moving());
}

bool Learner::in_doubt() const
{
    for (int i = 0; i < scene_.size(); ++i)
        if (const Source& source = scene_.sources[i]; source.is_sender())
            if (!source.established || source.has_changed_shape() ||
                (!source.quiet && (claim(i).doubt == Doubt::mixture || source.leak > kSharpError)))
                return true;
    return has_doubtful_floor(scene_) || !scene_.count(&Source::is_sender);
}

} // namespace amlss::linear
