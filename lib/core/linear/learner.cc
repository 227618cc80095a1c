#include "core/linear/learner.h"

#include "core/linear/recall.h"
#include "core/linear/report.h"
#include "core/linear/search.h"

namespace amlss::linear
{

namespace
{
/// Samples between the watchdog's probes: with every port busy and frames kSettledGap apart, with
/// every port busy, with one free for a newcomer, and when a packet's first sample is at stake.
constexpr size_t kSettledGap = 16384;
constexpr size_t kSettledInterval = 256, kBusyInterval = 128, kOpenInterval = 64,
                 kEagerInterval = 32;

/// Acquisition ends once each leak is below this share of the noise, but not before weak sources
/// have had this many samples to show.
constexpr double kAcquiredLeak = 0.03;
constexpr size_t kFewestAcquired = 256;

/// A fit on fewer samples is not worth remembering.
constexpr size_t kFewestRemembered = 96;

/// A record of fewer first windows than this is never split into scenes.
constexpr size_t kShortestSplit = 16;

/// The frames that listen for a quiet source, before it is taken to have left.
constexpr size_t kFramesPerHold = 16;

/// A change began at most this long before its alarm.
constexpr uint64_t kAlarmDelay = 2 * kEagerInterval;

size_t first_window(const Layout& layout)
{
    // With taps, every source has copies, and fewer samples cannot tell them from other sources.
    return kernels::Planes::padded(std::max(layout.taps > 1 ? 512 : 32, 6 * layout.inputs()));
}

size_t longest_window(const Layout& layout)
{
    return std::clamp(128 * layout.inputs(), 2048, 8192);
}

/// Short windows grow slowly, since each search then gains much and costs little.
size_t growth(size_t length)
{
    return length < 128 ? 32 : length < 256 ? 64 : length;
}

uint64_t before(uint64_t position, uint64_t samples)
{
    return position - std::min(position, samples);
}
} // namespace

Learner::Learner(const Layout& layout, int num_ports, Schedule& schedule)
    : layout_(layout), first_window_(first_window(layout)), longest_window_(longest_window(layout)),
      schedule_(schedule), window_(layout), meter_(layout), structure_(layout), scene_(layout),
      tracker_(layout, scene_, meter_, structure_), roster_(num_ports), surveys_(longest_window_),
      watchdog_(layout), beams_(schedule.silence()), window_end_(first_window_)
{
}

size_t Learner::observe(Inputs in, size_t count)
{
    const bool collecting = position_ >= window_start_;
    count = std::min<uint64_t>(count, (collecting ? window_end_ : window_start_) - position_);
    const bool alarm = watchdog_.watch(in, count);
    if (position_ == window_start_)
        window_.begin(std::max<size_t>(longest_window_, window_end_ - window_start_));
    if (collecting)
        window_.append(in, count);
    position_ += count;
    if (alarm)
        on_alarm();
    else if (position_ == window_end_)
        decide();
    return count;
}

void Learner::skip(size_t count)
{
    position_ += count;
    changed_at_ = leaving_at_ = position_;
    quiet_since_.reset();
    searched_length_ = 0;
    if (task_ != Task::acquire)
        tracker_.pause(count);
    const bool acquiring = task_ == Task::acquire;
    plan(acquiring ? Task::acquire : Task::check,
         loaded_ ? window_end_ - window_start_ : first_window_, 0);
}

bool Learner::fit_whole(Inputs in, size_t count)
{
    window_.begin(count);
    window_.append(in, count);
    window_.close();
    if (count >= kShortestSplit * first_window_ && window_.ends_differ())
        return false;
    window_end_ = position_ = count;
    search_window();
    return true;
}

void Learner::finish()
{
    if (task_ != Task::acquire || position_ < window_start_ + searched_length_ + 1)
        return;
    window_.close();
    if (window_.usable())
        search_window();
}

void Learner::reset()
{
    roster_.clear();
    scene_.sources.clear();
    has_scene_ = retuned_ = loaded_ = false;
    schedule_.post(position_, schedule_.silence());
    begin_acquisition(position_, false);
}

void Learner::retune()
{
    end_scene();
    retuned_ = true;
    begin_acquisition(position_, false);
}

void Learner::load(Beams beams)
{
    reset();
    for (int port = 0; port < beams.num_ports(); ++port)
        if (!beams.of(port).isZero(0))
            beams.identities[port] = roster_.reserve_port(port);
    schedule_.post(position_, beams);
    loaded_ = true;
    // Good weights should not give way to a rough first fit.
    plan(Task::acquire, longest_window_ / 2, 0);
}

/// The next window is `length` long, and ends `interval` from now if that leaves room.
void Learner::plan(Task task, size_t length, size_t interval)
{
    task_ = task;
    window_end_ = position_ + std::max(interval, length);
    window_start_ = window_end_ - length;
    watchdog_.disarm();
}

/// The first sample from `position` on that is sure not to have been put out.
uint64_t Learner::reachable(uint64_t position) const
{
    return std::max(position, before(position_, lookahead_));
}

void Learner::arm()
{
    size_t interval = window_start_ > position_ + kSettledGap ? kSettledInterval : kBusyInterval;
    if (roster_.has_free_port() || task_ == Task::acquire || quiet_since_)
        interval = kOpenInterval;
    watchdog_.set_doubt(task_ == Task::acquire ? 1 + 2.0 * first_window_ / window_.count() : 1);
    watchdog_.arm(scene_, lookahead_ ? kEagerInterval : interval);
}

void Learner::on_alarm()
{
    if (task_ != Task::acquire) {
        // Without a floor, a change takes more samples to show.
        plan(Task::check, first_window_ * (scene_.subspace.floor_size() || quiet_since_ ? 1 : 4),
             0);
        return;
    }
    watchdog_.forgive(); // there is no telling, and restarts must come to an end
    end_scene();
    begin_acquisition(before(position_, kAlarmDelay), has_scene_);
}

void Learner::decide()
{
    window_.close();
    if (task_ == Task::acquire)
        acquire();
    else
        track();
}

/// Remembers the sources of the scene that is ending, if it was worth anything.
void Learner::end_scene()
{
    if (task_ == Task::acquire && searched_length_ < kFewestRemembered)
        return;
    estimate_mixing(scene_.subspace, scene_.sources);
    roster_.settle(scene_.sources);
    settled_noise_ = noise_level(scene_.subspace, scene_.sources);
    has_scene_ = true;
    retuned_ = false;
}

void Learner::begin_acquisition(uint64_t changed_at, bool may_recall)
{
    changed_at_ = std::min(changed_at, position_);
    leaving_at_ = position_;
    may_recall_ = may_recall;
    quiet_since_.reset();
    searched_length_ = 0;
    plan(Task::acquire, first_window_, 0);
}

void Learner::acquire()
{
    if (!window_.usable()) {
        if (!loaded_ && !scene_.sources.empty()) {
            scene_.sources.clear();
            roster_.take_attendance(scene_.sources, position_);
            schedule_.post(reachable(leaving_at_), schedule_.silence());
        }
        return begin_acquisition(window_start_, may_recall_);
    }
    // The watchdog is deaf to an input that was dead.
    if (searched_length_ > 0 && scene_.subspace.faults_differ(window_.moments()))
        return begin_acquisition(position_, false);
    if (std::exchange(may_recall_, false) && try_recall())
        return;
    search_window();
    if (acquired()) {
        surveys_.start(scene_, position_);
        return begin_tracking(window_.count());
    }
    const size_t added = std::max(growth(window_.length()), first_window_ / 2);
    window_end_ = window_start_ + std::min(window_.length() + added, longest_window_);
    arm();
}

bool Learner::try_recall()
{
    if (!recall(window_, roster_, settled_noise_, structure_, scene_))
        return false;
    const double middle = position_ - window_.length() / 2.0;
    tracker_.start(middle, kRecalledCount);
    if (tracker_.judge(window_, middle) != Tracker::Verdict::fits || !tracker_.recognises_outputs())
        return false;
    roster_.take_attendance(scene_.sources, position_);
    surveys_.start(scene_, position_);
    begin_tracking(kRecalledCount);
    on_trial_ = true;
    fill_beams(position_);
    schedule_.post(reachable(changed_at_), leaving_at_, beams_);
    return true;
}

void Learner::search_window()
{
    if (!window_.usable())
        return;
    const Sources earlier = std::move(scene_.sources);
    search(window_, earlier, meter_, structure_, scene_);
    estimate_mixing(scene_.subspace, scene_.sources);
    if (std::exchange(loaded_, false))
        roster_.describe_reserved(schedule_.latest().columns(window_.moments()));
    roster_.admit(scene_, position_, retuned_);
    searched_length_ = window_.length();
    on_trial_ = false;
    fill_beams(position_);
    if (searched_length_ < kFewestRemembered + first_window_ &&
        window_.length() == window_end_ - window_start_)
        keep_unheard_ports();
    schedule_.post(reachable(changed_at_), leaving_at_, beams_);
}

bool Learner::acquired() const
{
    const auto exact = [](const Source& source) {
        return source.leak < kAcquiredLeak * source.noise_that_matters();
    };
    const size_t fewest = std::max(kFewestAcquired, 4 * first_window_);
    return window_.length() >= longest_window_ ||
           (window_.length() >= fewest && !scene_.sources.empty() &&
            std::all_of(scene_.sources.begin(), scene_.sources.end(), exact));
}

void Learner::begin_tracking(double count)
{
    tracker_.start(position_ - window_.length() / 2.0, count);
    task_ = Task::track;
    end_scene();
    plan_tracking();
}

void Learner::plan_tracking()
{
    const Tracker::Pace pace = tracker_.pace();
    // What raised an alarm may be too slight for a short frame, so a full one follows at once.
    if (task_ == Task::check)
        plan(Task::track, pace.frame, 0);
    else if (tracker_.has_blurred())
        plan(Task::survey, longest_window_, 0);
    else if (surveys_.is_due(scene_, position_, pace.lag_limit))
        plan(Task::survey, surveys_.length(pace.lag_limit), 0);
    else
        plan(Task::track, pace.frame, pace.interval);
    arm();
}

void Learner::track()
{
    const Tracker::Verdict verdict = tracker_.judge(window_, position_ - window_.length() / 2.0);
    if (verdict == Tracker::Verdict::changed) {
        // With no floor and no pause, every old column seems to fit whatever came. And a recall
        // that fails on its first full frame would only succeed again on a short one.
        const bool may_recall = (scene_.subspace.floor_size() > 0 || quiet_since_) &&
                                !(on_trial_ && task_ != Task::check);
        const bool after_alarm = task_ == Task::check && !quiet_since_;
        const uint64_t start = window_start_;
        end_scene();
        begin_acquisition(before(start, kAlarmDelay), may_recall);
        if (after_alarm) { // all of this window came after the change
            leaving_at_ = window_start_ = start;
            window_end_ = position_;
            acquire();
        }
        return;
    }
    if (verdict == Tracker::Verdict::quiet)
        return wait_for_quiet_source();
    const bool returned = std::exchange(quiet_since_, std::nullopt).has_value();
    if (task_ == Task::check && !returned) {
        watchdog_.forgive();
        tracker_.wake();
    } else {
        watchdog_.tighten();
        on_trial_ = false;
    }
    tracker_.learn(window_);
    if (tracker_.is_lost())
        return begin_acquisition(window_start_, false);
    if (task_ == Task::survey)
        survey();
    plan_tracking();
    fill_beams((position_ + window_end_) / 2.0);
    schedule_.post(position_, beams_);
}

void Learner::wait_for_quiet_source()
{
    if (!quiet_since_)
        quiet_since_ = window_start_;
    size_t hold = window_.usable() ? SIZE_MAX : Roster::kFirstHold;
    for (const Source& source : scene_.sources)
        if (source.quiet)
            hold = std::min(hold, roster_.member(source.identity).hold);
    if (position_ - *quiet_since_ < hold) {
        // The watchdog listens for its return meanwhile, unless all is silent.
        plan(Task::track, 2 * first_window_, window_.usable() ? hold / kFramesPerHold : 0);
        if (window_.usable())
            arm();
        return;
    }
    const uint64_t left_at = *quiet_since_;
    end_scene();
    begin_acquisition(left_at, true);
    leaving_at_ = left_at;
}

void Learner::survey()
{
    surveys_.note_survey(position_);
    Scene found(layout_);
    search(window_, scene_.sources, meter_, structure_, found);
    if (!improves_on(found, scene_))
        return;
    inherit(found, scene_);
    structure_.impose(found.subspace, found.sources);
    end_scene();
    scene_ = found;
    estimate_mixing(scene_.subspace, scene_.sources);
    roster_.admit(scene_, position_, false);
    const uint64_t start = window_start_;
    surveys_.restart(scene_, position_);
    begin_tracking(window_.count());
    fill_beams(position_);
    schedule_.post(reachable(start), beams_);
}

void Learner::fill_beams(double time)
{
    beams_ = schedule_.silence();
    for (size_t i = 0; i < scene_.sources.size(); ++i) {
        const Source& source = scene_.sources[i];
        const int port = roster_.member(source.identity).port;
        if (port < 0)
            continue;
        predicted_ = source.weights;
        if (task_ != Task::acquire)
            tracker_.predict(i, time, predicted_);
        beams_.point(port, source.identity, predicted_);
    }
}

/// A short window can miss a weak or spiky source, so it takes a longer one to close a port.
void Learner::keep_unheard_ports()
{
    const Beams& old = schedule_.latest();
    for (const Roster::Member& member : roster_.members())
        if (member.port >= 0 && !member.present && !member.settled->quiet &&
            old.identities[member.port] == member.identity)
            beams_.copy_port(old, member.port);
}

void Learner::report(Status& status, bool also_absent) const
{
    report_beams(schedule_.latest(), status);
    report_sources(layout_, scene_, roster_, task_ != Task::acquire, also_absent, status);
}

} // namespace amlss::linear
