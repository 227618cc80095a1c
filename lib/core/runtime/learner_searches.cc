// When the learner searches, and what it takes from a search.

#include "core/runtime/learner.h"
#include "core/numerics/chance.h"
#include "core/runtime/windows.h"
#include "core/scene/claims.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// No window holds more raw samples, of all inputs together: 64 MiB.
constexpr size_t kMostRawSamples = 1 << 23;

/// The usual longest wait between searches: two seconds of a cheap radio.
constexpr uint64_t kLongestRest = 1 << 22;

} // namespace

void Learner::search_recent()
{
    const Span span = *recent_;
    const size_t length = position_ - span.start;
    if (auto found = search(history_.from(span.start), length, false, false)) {
        if (is_too_soon_to_name(*found, length)) {
            recent_->due = span.start + 2 * length;
            return note("too few samples");
        }
        commit(std::move(*found), length, span.changed_at);
    } else if (search_.was_void()) {
        return start_afresh();
    }
    recent_->due = span.start + std::max(2 * length, first_window());
    const double longest = std::min<double>(kRecentWindows * first_window(), tracker_.coherence());
    if (committed_at_ > span.start
            ? 2 * length > longest || (length >= kRecentWindows * kShortestWindow && !in_doubt())
            : length >= kLongestSearch) {
        recent_.reset();
        retuned_ &= !has_scene_;
    }
}

/// Whether the newcomers of so short a window may yet prove to be known sources.
bool Learner::is_too_soon_to_name(const Scene& found, size_t length) const
{
    const int newcomers = count_heard(found, [](const Source& source) { return !source.held; });
    // Two known carriers pass for one new one, until they have turned against each other.
    const auto is_slow = [&](const Roster::Member& member) {
        return member.last.source.established &&
               member.last.source.span * scene_.crop.decimation > length / 4;
    };
    if (newcomers > 0 && length < kSurveyLength &&
        std::count_if(roster_.members().begin(), roster_.members().end(), is_slow) > 1)
        return true;
    // A first fit that found sources is not taken back on hardly more samples.
    if (count_heard(found) == 0 && count_heard(scene_) > 0 && committed_at_ > recent_->start &&
        length < kRecentWindows * kShortestWindow)
        return true;
    if (retuned_ || is_moving())
        return false;
    if (length < kFirstHold && committed_at_ <= recent_->start && !recent_->is_urgent &&
        may_be_in_unison(found))
        return true;
    // When all columns change at once, a rough fit cannot show that they changed alike.
    return newcomers > 1 && newcomers == count_heard(found) &&
           2 * length < kRecentWindows * first_window() && scene_.count(&Source::established) > 1 &&
           !found.all_senders(&Source::is_resolved);
}

/// Known sources that send one preamble together pass for a newcomer among their columns. With no
/// floor every newcomer lies there, so then they must have been on the air.
bool Learner::may_be_in_unison(const Scene& found) const
{
    const auto& members = roster_.members();
    const int missing =
        std::count_if(members.begin(), members.end(), [&](const Roster::Member& member) {
            return member.present && member.last.source.established &&
                   found.find(member.id()) < 0 && (scene_.floor_size() > 0 || !member.quiet_since);
        });
    const int newcomers = count_heard(found, [](const Source& source) { return source.id < 0; });
    if (!has_scene_ || newcomers == 0 || missing <= (scene_.floor_size() > 0 ? 0 : newcomers) ||
        scene_.count([](const Source& source) { return source.level > kLoudest; }))
        return false;
    for (int i = 0; i < found.size(); ++i)
        if (found.sources[i].is_sender() && found.sources[i].id < 0 &&
            is_new_direction(scene_, tracker_.combiner(), found.raw_column(i), kSameColumn / 8))
            return false;
    return true;
}

void Learner::search_long(bool is_last)
{
    const Span span = long_;
    const size_t length = position_ - span.start;
    const RealVector old_gains = scene_.gains;
    if (is_worth_searching(span, is_last)) {
        const bool doubted = in_doubt();
        auto found =
            search(history_.from(span.start), length, is_last, !doubted && !span.is_urgent);
        if (found && supersedes(*found, span))
            take_long(std::move(*found), span, is_last);
        else if (found)
            note("kept the scene");
        else if (search_.was_void() && doubted)
            start_afresh();
        else if (has_scene_ && lookahead_ && span.changed_at == changed_at_ &&
                 left_at_ <= changed_at_)
            plan_frame(reachable(span.changed_at)); // what was learned since suits the past too
        listen_for_pulses(length);
    }
    if (long_.start == span.start)
        plan_long(span, span.is_urgent && scene_.has_fitted_gains && scene_.gains != old_gains);
}

/// The most raw samples that may pass for one still scene.
double Learner::coherence() const
{
    return has_scene_ ? tracker_.coherence() : HUGE_VAL;
}

bool Learner::is_worth_searching(const Span& span, bool is_last) const
{
    const size_t length = position_ - span.start;
    if (length > (in_doubt() ? 2 : 1) * coherence())
        return false;
    if (is_last)
        return true;
    if (recent_ && recent_->start == span.start)
        return false;
    // A scene in no doubt is checked only on its longest window, unless a crop makes that too long.
    return in_doubt() || span.is_urgent || scene_.crop.decimation > 1 ||
           2 * length > std::min<double>(kSurveyLength, coherence());
}

/// A window that spans a change may know less than is known already.
bool Learner::supersedes(const Scene& found, const Span& span) const
{
    const size_t length = position_ - span.start;
    if (span.changed_at >= changed_at_ || (is_stale_ && committed_at_ + length / 2 < position_))
        return true;
    if (found.is_crowded && !is_stale_)
        return false;
    const long established = count_heard(scene_, &Source::established);
    const long known = count_heard(found, [&](const Source& source) {
        return source.held || is_known(source, length, found.crop);
    });
    const bool has_same_noise = is_within(found.raw_noise() / scene_.raw_noise(),
                                          kLoudest / (scene_.has_floor ? 1 : kSharpError));
    const bool is_sharp = count_heard(found, [](const Source& source) {
                              return source.proven_error > kSharpError;
                          }) == 0;
    return established == 0 ||
           (known >= established && (has_same_noise || (is_sharp && in_doubt())));
}

void Learner::take_long(Scene found, const Span& span, bool is_last)
{
    const size_t length = position_ - span.start;
    // If it has nothing new to say of the past, that stays as it was.
    const bool is_news =
        in_doubt() || count_heard(found, [](const Source& source) { return !source.held; });
    const bool has_new_levels = count_heard(found, [&](const Source& source) {
        return source.varies && (!source.held || scene_.fitted_on < length);
    });
    recent_.reset();
    changed_at_ = span.changed_at; // one scene explains what seemed to change since
    commit(std::move(found), length, is_news ? span.changed_at : position_);
    if (length > 4 * coherence() && !is_last) // it was no still scene after all
        start_afresh();
    else if (has_new_levels && !in_doubt()) // or it may have held two scenes
        long_ = {position_,
                 position_ + std::min(kSurveyLength * scene_.crop.decimation, power_of_two(length)),
                 position_, true};
}

/// Doubles the window while that may show more. After that, it rests for ever longer.
void Learner::plan_long(const Span& span, bool is_urgent)
{
    const size_t length = position_ - span.start;
    const double survey = kSurveyLength * scene_.crop.decimation;
    const bool is_empty = count_heard(scene_) == 0;
    const double most =
        std::min({in_doubt() ? survey * kLongestSearch / kSurveyLength / (1 + is_empty) : survey,
                  double(kMostRawSamples / std::max(layout_.inputs(), 8)), coherence()});
    if (2 * length <= most) {
        long_ = {span.start, span.start + 2 * length, span.changed_at, is_urgent};
        return;
    }
    gave_up_ = in_doubt();
    // With no floor and no thin ring, a change can go unnoticed until the next search. Otherwise
    // only a weak newcomer can, which matters little if there is no room or no port for it.
    const bool is_blind = has_soft_square();
    const bool has_room = scene_.floor_size() > 0 && roster_.has_free_port();
    const double patience = gave_up_ || has_room ? 1 : is_blind ? 1 / 8.0 : 4;
    rest_ = std::min<uint64_t>(std::max<uint64_t>(rest_, length) * (gave_up_ || is_blind ? 2 : 16),
                               patience * kLongestRest);
    const uint64_t start = position_ + rest_ - length;
    const size_t next = power_of_two((gave_up_ ? most : std::min(survey, most)) * M_SQRT1_2);
    long_ = {start, start + std::max(next, first_window()), start};
}

void Learner::listen_for_pulses(size_t length)
{
    const std::optional<Remembered>& pulsed = search_.pulses();
    if (!pulsed || !has_scene_ || scene_.floor_size() == 0 ||
        !is_new_direction(scene_, tracker_.combiner(), pulsed->column) ||
        !roster_.enrol(*pulsed, 4 * length))
        return;
    has_changed_ = true;
    post_sentry();
    note("heard pulses");
}

std::optional<Scene> Learner::search(Inputs in, size_t length, bool is_last, bool is_survey)
{
    Prior prior;
    prior.scene = has_scene_ ? &scene_ : nullptr;
    prior.noise = retuned_ ? HUGE_VAL : known_noise_;
    prior.noise_span = retuned_ ? HUGE_VAL : known_noise_span_;
    prior.is_moving = is_moving();
    prior.is_last = is_last;
    prior.is_survey = is_survey;
    if (has_scene_ && !recent_) {
        roster_.remember(scene_);
        remembered_at_ = position_;
    }
    for (const Roster::Member& member : roster_.members())
        if (member.last.column.size() && (!retuned_ || !member.last.source.established))
            prior.sources.push_back(member.last);
    // A ring in fast motion is better found from where it was than held there.
    for (Remembered& known : prior.sources)
        known.source.established &=
            !(is_moving() && known.source.has_shape && !known.source.varies);
    for (int i = 0; i < scene_.size() && !retuned_; ++i)
        if (scene_.sources[i].id < 0)
            prior.sources.push_back({scene_.sources[i], scene_.raw_column(i)});
    prior.is_stale = is_stale_ && committed_at_ + 2 * length < position_;
    // DC that was there may have changed with the scene, but a new line is likelier a carrier.
    prior.keeps_dc =
        has_scene_ && !retuned_ && !(prior.is_stale && scene_.dc.size()) &&
        length < kSurveyLength / 2 * scene_.crop.decimation &&
        std::any_of(
            roster_.members().begin(), roster_.members().end(),
            [](const Roster::Member& member) { return member.last.source.established; });
    decision_.samples = length;
    auto found = search_.run(in, length, prior, decision_);
    if (!found)
        note(is_survey ? "found nothing new" : "too few samples");
    return found;
}

/// If a search only confirms the scene, the tracker goes on with what it knows.
bool Learner::only_confirms(const Scene& found, size_t length) const
{
    int known = 0;
    for (int i = 0; i < found.size(); ++i)
        for (int j = 0; j < scene_.size(); ++j) {
            const Source &source = found.sources[i], &old = scene_.sources[j];
            // While frames fit the old column, one from so few samples is only rougher.
            const bool is_same =
                source.held
                    ? source.id >= 0 && source.id == old.id
                    : old.established && !is_stale_ && !retuned_ &&
                          alignment(found.raw_column(i), scene_.raw_column(j)) > 1 - kSameColumn;
            if (is_same && source.is_sender() && old.level < kLoudest / 2) {
                ++known;
                break;
            }
        }
    return length <= 2 * first_window() && known > 0 && known == found.size() &&
           found.gains.isApprox(scene_.gains, kUnknown) && found.dc.size() == scene_.dc.size() &&
           found.crop.decimation <= scene_.crop.decimation &&
           is_within(found.raw_noise() / scene_.raw_noise(), found.has_floor ? 2 : kLoudest);
}

void Learner::commit(Scene found, size_t length, uint64_t from)
{
    committed_at_ = position_;
    if (only_confirms(found, length))
        return note("confirmed the scene");
    // Among Gaussians, one direction of floor may be another source.
    if (found.floor_size() > 0 &&
        search_.window().count() >= 3 * kShortestWindow * found.noise_span) {
        known_noise_span_ = found.noise_span > 2 ? found.noise_span * found.crop.decimation : 1;
        known_noise_ =
            std::min(found.raw_noise(),
                     found.floor_size() > 1 || !is_all_gaussian(found) ? HUGE_VAL : known_noise_);
    }
    const double turned = 2 * M_PI * tracker_.doppler() * (position_ - remembered_at_ + length);
    const Roster::Change change = roster_.admit(
        found, {position_, length, std::exchange(retuned_, false), has_scene_ ? turned * turned : 0,
                is_moving(), has_scene_ ? scene_.raw_noise() : found.raw_noise(),
                found.crop.decimation == scene_.crop.decimation});
    has_stepped_ |= change.retuned;
    const bool has_new_gains =
        found.has_fitted_gains && !(scene_.has_fitted_gains && found.gains == scene_.gains);
    scene_ = std::move(found);
    has_scene_ = true;
    is_stale_ = false;
    tracker_.start(search_.window(), position_);
    alert_ = false;
    roster_.take_attendance(scene_, position_ - length / 2, position_);
    watchdog_.disarm();
    if (from == position_)
        let_quiet_sources_go();
    plan_frame(reachable(from));
    for (Source& source : scene_.sources)
        source.established |= is_known(source, source.heard_for, scene_.crop);
    roster_.remember(scene_);
    remembered_at_ = position_;
    if (change.stepped && recent_)
        long_ = {recent_->start,
                 std::max(recent_->start + 2 * kRecentWindows * first_window(),
                          position_ + first_window()),
                 from, true};
    if (has_new_gains && is_moving() && length < kSamplesForSpectra * scene_.crop.decimation) {
        scene_.has_fitted_gains = false; // they were fitted to its drift
        long_ = {position_, position_ + 2 * first_window(), position_, true};
    }
    note("took a new scene");
}

} // namespace amlss::linear
