#include "core/runtime/learner.h"

#include "core/scene/claims.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// Samples between the watchdog's probes when a first sample is at stake, or only the outputs can
/// show a change. A free port doubles it, and busy ports beside a floor double it twice or thrice.
constexpr size_t kEagerInterval = 32;

/// The searches after a change end with this many first windows.
constexpr size_t kRecentWindows = 8;

/// A scene in no doubt is checked on this many samples, and one in doubt searched on up to this
/// many, at the rate that it is learned at.
constexpr size_t kSurveyLength = 4096, kLongestSearch = 32768;

/// No window holds more raw samples, of all inputs together: 64 MiB.
constexpr size_t kMostRawSamples = 1 << 23;

/// The longest wait between such searches.
constexpr uint64_t kLongestRest = 1 << 22;

uint64_t before(uint64_t position, uint64_t samples)
{
    return position - std::min(position, samples);
}

template <typename Holds>
long count_senders(const Scene& scene, Holds&& holds)
{
    return std::count_if(scene.sources.begin(), scene.sources.end(), [&](const Source& source) {
        return source.is_sender() && !source.quiet && holds(source);
    });
}

bool anything(const Source&)
{
    return true;
}

bool is_known(const Source& source, double raw_samples, const Crop& crop)
{
    const double needed = std::max<double>(kFewestIndependent * source.span, kRecentWindows * kShortestWindow);
    return source.is_resolved() && raw_samples >= std::min<double>(needed * crop.decimation, std::max<double>(kLongestSearch, kRecentWindows * kShortestWindow * crop.decimation));
}
} // namespace

Learner::Learner(const Layout& layout, int num_ports, Schedule& schedule)
    : layout_(layout), schedule_(schedule), history_(layout.inputs()),
      search_(layout, meter_, transforms_), tracker_(layout, scene_, meter_, transforms_),
      roster_(layout, num_ports), watchdog_(layout.inputs()), beams_(schedule.silence())
{
    reset();
}

size_t Learner::first_window() const
{
    // With taps, every source has copies, and fewer samples cannot tell them from other sources.
    return std::max(tracker_.shortest_frame(), layout_.taps > 1 ? kSurveyLength / kRecentWindows : 0);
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
    const auto move = [&](Span& span) { span = {position_, position_ + span.due - span.start, position_}; };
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
    known_noise_ = HUGE_VAL;
    restart();
}

void Learner::rewind()
{
    roster_.remember(scene_);
    roster_.dismiss();
    position_ = 0;
    restart();
}

void Learner::restart()
{
    scene_ = Scene();
    left_at_ = committed_at_ = fitted_for_ = 0;
    has_scene_ = retuned_ = false;
    watchdog_.disarm();
    schedule_.post(position_, schedule_.silence());
    long_.start = UINT64_MAX;
    on_change(position_, position_);
}

void Learner::retune()
{
    if (has_scene_ && !recent_)
        roster_.remember(scene_);
    retuned_ = true;
    long_.start = UINT64_MAX;
    on_change(position_, position_);
}

void Learner::load(Beams beams)
{
    reset();
    for (int port = 0; port < beams.num_ports(); ++port)
        if (!beams.of(port).isZero(0))
            beams.ids[port] = roster_.reserve(port, beams.of(port).tail(layout_.inputs()).conjugate().cast<Complex>());
    schedule_.post(position_, beams);
    // Good weights should not give way to a rough first fit.
    recent_->due = position_ + kRecentWindows * first_window();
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
    if (!fits && (!recent_ || (committed_at_ > recent_->start && frame.start >= recent_->start + kRecentWindows * kShortestWindow * layout_.taps))) {
        roster_.remember(scene_);
        remembered_at_ = frame.start;
        decision_.samples = length;
        note("change");
        has_changed_ = true;
        // The frame after an alarm is all of the new scene. Another may begin in the old one.
        on_change(was_alert ? frame.start : position_, frame.changed_at);
        recent_->due = std::max(recent_->due, position_);
        tracker_.wake();
        alert_ = true;
    } else if (fits) {
        tracker_.learn();
        roster_.take_attendance(scene_, frame.start, position_);
        let_quiet_sources_go();
    }
    plan_frame(position_);
    /*DBG*/ if (getenv("DBGF")) { printf("  frame %lu n=%lu fits=%d f=%.1e noise=%.3g fp=%.3g", position_, length, fits, tracker_.doppler(), scene_.noise, meter_.floor_power()); for (auto& s : scene_.sources) printf(" | id%d %s%s E=%.3f leak=%.4f lvl=%.2f merit=%.1f", s.id, s.has_shape?"S":"", s.quiet?"Q":"", s.noise, s.leak, s.level, s.score.merit); puts(""); fflush(stdout); }
    for (Source& source : scene_.sources)
        source.established |= is_known(source, source.heard_for, scene_.crop);
    if (long_.start > position_ && !gave_up_ && in_doubt()) {
        long_ = {position_, position_ + kRecentWindows * first_window(), position_};
        rest_ = 0;
    }
}

void Learner::let_quiet_sources_go()
{
    for (int i = scene_.size() - 1; i >= 0; --i) {
        if (scene_.sources[i].id < 0)
            continue;
        Roster::Member& member = roster_.member(scene_.sources[i].id);
        if (!member.quiet_since || position_ - *member.quiet_since < member.hold)
            continue;
        scene_.sources[i].quiet = false;
        scene_.sources[i].level = 1;
        member.last = {scene_.sources[i], scene_.raw_column(i)};
        member.claim = claim(i);
        member.present = false;
        if (member.port >= 0 && !schedule_.latest().is_silent(member.port)) {
            const auto row = schedule_.latest().of(member.port);
            member.weights.assign(row.begin() + 1, row.end());
            schedule_.close(member.port, reachable(*member.quiet_since));
        }
        tracker_.drop(i);
        left_at_ = position_;
        decision_.samples = member.hold;
        note("source left");
    }
}

/// Plans the next frame, and posts the beams that serve until its end, as from `from`.
void Learner::plan_frame(uint64_t from)
{
    auto [length, interval] = tracker_.pace();
    for (const Roster::Member& member : roster_.members())
        if (member.present && member.quiet_since) // it may have left by then
            interval = std::clamp<uint64_t>(before(*member.quiet_since + member.hold, position_), length, interval);
    frame_ = {position_ + interval - length, position_ + interval, position_};
    if (from < position_) { // the middle of the past suits it best
        tracker_.aim(from, position_ - from);
        fill_beams();
        schedule_.post(from, beams_);
    }
    tracker_.aim(position_, interval);
    fill_beams();
    schedule_.post(position_, beams_);

    size_t between = kEagerInterval * scene_.crop.decimation;
    if (!lookahead_ && !has_soft_square())
        between *= roster_.has_free_port() ? 2 : interval > kSurveyLength * 2 ? 8 : 4;
    // Short frames that follow on each other see all that a probe would.
    if (interval <= 2 * tracker_.shortest_frame())
        watchdog_.disarm();
    else
        watchdog_.arm(scene_, tracker_.combiner(), between);
}

void Learner::fill_beams()
{
    beams_ = schedule_.silence();
    const Combiner& combiner = tracker_.combiner();
    const int inputs = layout_.inputs(), first = layout_.middle_tap() * layout_.antennas;
    auto rest = beams_.of(beams_.num_ports()).tail(inputs);
    for (int i = 0; i < scene_.size(); ++i) {
        const Source& source = scene_.sources[i];
        weights_ = combiner.weights.col(i).cwiseProduct(scene_.gains);
        if (source.role != Source::Role::faint && scene_.gains[first] > 0)
            rest -= (weights_.conjugate() * (scene_.columns(first, i) / scene_.gains[first])).cast<Sample>();
        const int port = source.id < 0 ? -1 : roster_.member(source.id).port;
        if (port < 0)
            continue;
        weights_ /= std::sqrt(raw_power(scene_, combiner, i));
        beams_.of(port).tail(inputs) = weights_.conjugate().cast<Sample>();
        beams_.of(port)[0] = scene_.dc.size() ? Sample(-weights_.dot(scene_.dc)) : 0;
        beams_.ids[port] = source.id;
    }
    for (Sample& weight : beams_.weights)
        if (!std::isfinite(weight.real() + weight.imag()))
            weight = 0;
}

bool Learner::is_moving() const
{
    return has_scene_ && tracker_.coherence() < kSurveyLength * scene_.crop.decimation;
}

bool Learner::has_soft_square() const
{
    return scene_.floor_size() == 0 && count_senders(scene_, [](const Source& source) { return !source.is_ring_in_noise(); });
}

Claim Learner::claim(int index) const
{
    return claim_of(scene_, tracker_.combiner(), index, is_moving());
}

bool Learner::in_doubt() const
{
    for (int i = 0; i < scene_.size(); ++i)
        if (const Source& source = scene_.sources[i]; source.is_sender())
            if (!source.established || (!source.quiet && (claim(i).doubt == Doubt::mixture || source.leak > kSharpError)))
                return true;
    return has_doubtful_floor(scene_) || std::none_of(scene_.sources.begin(), scene_.sources.end(), std::mem_fn(&Source::is_sender));
}

void Learner::search_recent()
{
    const Span span = *recent_;
    const size_t length = position_ - span.start;
    if (auto found = search(history_.from(span.start), length, false, false)) {
        // Two known carriers pass for one new one, until they have turned against each other.
        const bool has_slow_members = std::count_if(roster_.members().begin(), roster_.members().end(), [&](const Roster::Member& member) {
            return member.last.source.established && member.last.source.span * scene_.crop.decimation > length / 4;
        }) > 1;
        if (has_slow_members && length < kSurveyLength && count_senders(*found, [](const Source& source) { return !source.held; })) {
            recent_->due = span.start + 2 * length;
            return note("too few samples");
        }
        commit(std::move(*found), length, span.changed_at);
    } else if (search_.window().count() == 0) { // nothing has come yet
        long_.start = UINT64_MAX;
        return on_change(position_, position_);
    }
    recent_->due = span.start + std::max(2 * length, first_window());
    const double longest = std::min<double>(kRecentWindows * first_window(), tracker_.coherence());
    if (committed_at_ > span.start ? 2 * length > longest || (length >= kRecentWindows * kShortestWindow && !in_doubt()) : length >= kLongestSearch) {
        recent_.reset();
        retuned_ &= !has_scene_;
    }
}

void Learner::search_long(bool is_last)
{
    const Span span = long_;
    const size_t length = position_ - span.start;
    const auto survey_length = [&] { return kSurveyLength * scene_.crop.decimation; };
    const bool doubted = in_doubt(), is_still = !has_scene_ || length <= (doubted ? 2 : 1) * tracker_.coherence();
    const bool is_due = doubted || span.is_urgent || is_last || 2 * length > std::min<double>(survey_length(), has_scene_ ? tracker_.coherence() : HUGE_VAL);
    if (is_still && is_due && !(recent_ && recent_->start == span.start && !is_last)) {
        if (auto found = search(history_.from(span.start), length, is_last, !doubted && !span.is_urgent)) {
            // A window that spans a change may know less than is known already.
            const long known = count_senders(*found, [&](const Source& source) { return source.held || is_known(source, length, found->crop); });
            const bool has_same_noise = std::abs(std::log(found->raw_noise() / scene_.raw_noise())) < std::log(kLoudest / (scene_.has_floor ? 1 : kSharpError));
            if (span.changed_at >= changed_at_ || count_senders(scene_, std::mem_fn(&Source::established)) == 0 || (is_stale_ && committed_at_ + length / 2 < position_) || (has_same_noise && known >= count_senders(scene_, std::mem_fn(&Source::established)))) {
                recent_.reset();
                // If it has nothing new to say of the past, that stays as it was.
                const bool is_news = doubted || count_senders(*found, [](const Source& source) { return !source.held; });
                const bool has_new_levels = count_senders(*found, [](const Source& source) { return !source.held && source.varies; });
                commit(std::move(*found), length, is_news ? span.changed_at : position_);
                if (length > 4 * tracker_.coherence() && !is_last) { // it was no still scene after all
                    long_.start = UINT64_MAX;
                    on_change(position_, position_);
                } else if (has_new_levels && !in_doubt()) // or it may have held two scenes
                    long_ = {position_, position_ + std::min(survey_length(), power_of_two(length)), position_, true};
            } else
                note("kept the scene");
        } else if (has_scene_ && lookahead_ && span.changed_at == changed_at_ && left_at_ <= changed_at_)
            plan_frame(reachable(span.changed_at)); // what the tracker has learned since suits it too
}

    const bool is_empty = count_senders(scene_, anything) == 0;
    const double most = std::min<double>(std::min(in_doubt() ? kLongestSearch * scene_.crop.decimation / (1 + is_empty) : survey_length(),
                                          kMostRawSamples / std::max(layout_.inputs(), 8)), has_scene_ ? tracker_.coherence() : HUGE_VAL);
    if (long_.start != span.start)
        return;
    if (2 * length <= most) {
        long_ = {span.start, span.start + 2 * length, span.changed_at};
        return;
    }
    gave_up_ = in_doubt();
    // With no floor and no thin ring, a change can go unnoticed until the next search.
    const bool is_blind = has_soft_square();
    rest_ = std::min(std::max<uint64_t>(rest_, length) * (gave_up_ || is_blind ? 2 : 16), is_blind && !gave_up_ ? kLongestRest / 8 : kLongestRest);
    const uint64_t start = position_ + rest_ - length;
    const size_t next = power_of_two(std::min<double>(survey_length(), most) * M_SQRT1_2);
    long_ = {start, start + std::max(next, first_window()), start};
}

std::optional<Scene> Learner::search(Inputs in, size_t length, bool is_last, bool is_survey)
{
    Prior prior;
    prior.scene = has_scene_ ? &scene_ : nullptr;
    prior.noise = retuned_ ? HUGE_VAL : known_noise_;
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
        known.source.established &= !(is_moving() && known.source.has_shape && !known.source.varies);
    for (int i = 0; i < scene_.size() && !retuned_; ++i)
        if (scene_.sources[i].id < 0)
            prior.sources.push_back({scene_.sources[i], scene_.raw_column(i)});
    prior.is_stale = is_stale_ && committed_at_ + 2 * length < position_;
    prior.keeps_dc = !prior.is_stale && length < kSurveyLength / 2 * scene_.crop.decimation && !retuned_ &&
                     std::any_of(scene_.sources.begin(), scene_.sources.end(), std::mem_fn(&Source::established));
    decision_.samples = length;
    auto found = search_.run(in, length, prior, decision_);
    if (!found)
        note(is_survey ? "found nothing new" : "too few samples");
    return found;
}

/// If a search only confirms the scene, the tracker goes on with what it knows.
bool Learner::take_if_same(const Scene& found, size_t length)
{
    const auto index_of = [&](const Source& source) {
        return std::find_if(scene_.sources.begin(), scene_.sources.end(), [&](const Source& old) { return old.id == source.id; });
    };
    const auto is_known = [&](const Source& source) {
        return source.held && source.id >= 0 && source.is_sender() && index_of(source) != scene_.sources.end() && index_of(source)->level < kLoudest / 2;
    };
    if (!has_scene_ || found.sources.empty() || !std::all_of(found.sources.begin(), found.sources.end(), is_known) ||
        !found.gains.isApprox(scene_.gains, kUnknown) || found.dc.size() != scene_.dc.size() || found.crop.decimation > scene_.crop.decimation ||
        std::abs(std::log(found.raw_noise() / scene_.raw_noise())) > std::log(found.has_floor ? 2 : kLoudest) || length > 2 * first_window())
        return false;
    return true;
}

void Learner::commit(Scene found, size_t length, uint64_t from)
{
    committed_at_ = position_;
    if (take_if_same(found, length))
        return note("confirmed the scene");
    const double turned = 2 * M_PI * tracker_.doppler() * (position_ - remembered_at_ + length);
    const Roster::Change stepped = roster_.admit(found, {position_, length, std::exchange(retuned_, false), has_scene_ ? turned * turned : 0, is_moving(),
                                               has_scene_ ? scene_.raw_noise() : found.raw_noise()});
    has_stepped_ |= stepped.retuned;
    const bool has_new_gains = found.has_fitted_gains && !(scene_.has_fitted_gains && found.gains == scene_.gains);
    scene_ = std::move(found);
    has_scene_ = true;
    is_stale_ = false;
    // Among Gaussians, one direction of floor may be another source.
    if (scene_.has_floor && search_.window().count() >= 3 * kShortestWindow * scene_.noise_span)
        known_noise_ = std::min(scene_.raw_noise(), scene_.floor_size() > 1 || !is_all_gaussian(scene_) ? HUGE_VAL : known_noise_);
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
    if (stepped.stepped && recent_)
        long_ = {recent_->start, std::max(recent_->start + 2 * kRecentWindows * first_window(), position_ + first_window()), from};
    if (has_new_gains && is_moving() && length < kSamplesForSpectra * scene_.crop.decimation) {
        scene_.has_fitted_gains = false; // they were fitted to its drift
        long_ = {position_, position_ + 2 * first_window(), position_, true};
    }
    note("took a new scene");
}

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
    bool is_one = !is_long || (tracker_.coherence() > count && std::none_of(scene_.sources.begin(), scene_.sources.end(), [](const Source& source) { return source.is_sender() && source.quiet; }));
    const Scene whole = scene_;
    std::vector<const Sample*> rows(layout_.inputs());
    for (size_t first = 0; is_long && is_one && first + part <= count && part >= tracker_.shortest_frame() / 2; first += part) {
        std::transform(in, in + rows.size(), rows.begin(), [&](const Sample* row) { return row + first; });
        // A radio's own distortion comes and goes with the signals.
        is_one = tracker_.judge(rows.data(), part, count, false) || (scene_.floor_size() > 0 && 2 * meter_.floor_power() < scene_.noise);
    }
    /*DBG*/ if (getenv("DBG")) printf("whole one=%d coh=%g fp=%g un=%g\n", is_one, tracker_.coherence(), meter_.floor_power(), meter_.floor_unevenness());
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
    if (long_.start < position_ && in_doubt())
        search_long(true);
}

void Learner::note(const char* action)
{
    decision_.position = position_;
    decision_.action = action;
    decision_.sources = count_senders(scene_, anything);
    decision_.decimation = scene_.crop.decimation;
    decision_.doppler = has_scene_ ? tracker_.doppler() : 0;
    /*DBG*/ if (getenv("DBG")) { printf("%lu %s n=%lu D=%d f=%.1e noise=%.2e span=%.1f fl=%d dc=%d |", position_, action, decision_.samples, scene_.crop.decimation, decision_.doppler, scene_.noise, scene_.noise_span, scene_.has_floor, int(scene_.dc.size())); for (auto& c : decision_.candidates) printf(" %c%d:%.3f", c.name[0], c.columns, c.likelihood); puts(""); if (action[0]=='t' && action[2]=='o' && action[3]=='k') for (auto& s : scene_.sources) printf("      id%d r%d %s%s%s%s%s%s%s E=%.3g leak=%.3g var=%.3g merit=%.3g k=%.2f span=%.1f/%.1f proof=%.3g sh=%.3f lvl=%.2f band=%.3f,%.3f lag=%d P=%.2f\n", s.id, int(s.role), s.has_shape?"S":"", s.varies?"V":"", s.coloured?"C":"", s.prefix?"P":"", s.held?"H":"", s.established?"E":"", s.quiet?"Q":"", s.noise, s.leak, s.variance, s.score.merit, s.proven_kurtosis, s.span, s.score_span, s.proven_error, s.shared, s.level, s.band.centre, s.band.width, s.prefix?int(s.prefix->lag):0, s.prefix?s.prefix->period:0.); fflush(stdout); }
    if (trace_)
        trace_->push_back(decision_);
    decision_.candidates.clear();
}

void Learner::report(Status& status, bool also_absent) const
{
    const Beams& beams = schedule_.latest();
    for (int port = 0; port < beams.num_ports(); ++port) {
        status.active[port] = !beams.is_silent(port);
        status.demixing.emplace_back(beams.of(port).begin() + 1, beams.of(port).end());
    }
    status.bad_antennas = bad_antennas(scene_, layout_.antennas);
    Scene scene = scene_;
    int reported = 0;
    for (const Roster::Member& member : roster_.members()) {
        if (member.port < 0 || !(member.present || also_absent || member.loaded.size()))
            continue;
        Claim claimed = member.claim;
        Vector column = member.last.column;
        if (member.loaded.size())
            claimed = {Doubt::acquiring, 0, 0, {}, member.id()};
        else if (!member.present && member.weights.size())
            status.demixing[member.port] = member.weights;
        for (int i = 0; i < scene.size(); ++i)
            if (scene.sources[i].id == member.id()) {
                if (also_absent && std::exchange(scene.sources[i].quiet, false))
                    scene.sources[i].level = 1;
                claimed = claim_of(scene, tracker_.combiner(), i, is_moving());
                column = scene.raw_column(i);
            }
        const bool is_young = position_ - changed_at_ < kSurveyLength * scene.crop.decimation;
        // A scene has shown nothing until it has predicted samples that it was not fitted to.
        const bool is_untried = retuned_ || (is_stale_ && committed_at_ < changed_at_ + 1) || (fitted_for_ < 4 * first_window() && !member.last.source.held);
        if (!also_absent && claimed.doubt != Doubt::quiet && (claimed.doubt == Doubt::none ? is_untried : is_young))
            claimed.doubt = Doubt::acquiring;
        report_claim(claimed, member.port, status);
        status.model_fit += claimed.sinr > 0 ? 1 / (1 + 1 / claimed.sinr) : 0;
        ++reported;
        if (column.size() == 0 || !column.cast<Sample>().allFinite())
            continue;
        const auto by_tap = column.reshaped(layout_.antennas, layout_.taps);
        Eigen::Index strongest;
        by_tap.colwise().squaredNorm().maxCoeff(&strongest);
        for (int antenna = 0; antenna < layout_.antennas; ++antenna)
            status.mixing[antenna][member.port] = Sample(by_tap(antenna, strongest));
    }
    status.model_fit /= std::max(reported, 1);
}

} // namespace amlss::linear
