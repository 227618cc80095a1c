#include "core/underdetermined/blind_engine.h"

#include "core/checks.h"
#include "core/underdetermined/levels.h"
#include "core/underdetermined/sample_kernel.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kUpsetDrop = 0.15;      // nats per sample: more than the gain varies by chance
constexpr double kLeastStructure = 0.01; // nats per sample, beyond chance: not noise alone
constexpr double kHysteresis = 0.5;      // of that, once heard, so that the ports do not flicker
constexpr double kLockHysteresis = 0.8;  // a fit near its threshold does not flicker
constexpr double kDeadAntenna = 1e-6;    // of the loudest one's scaled power
constexpr double kPause = 0.1; // of the remembered power: the evidence is then of an earlier time
constexpr int kLongestAudit = 8192; // samples; bounds the time that a status takes

/// A power of two near the time over which the model's own evidence is averaged.
int audited_samples(const Plan& plan)
{
    return std::min(1 << int(std::ceil(std::log2(plan.memory))), kLongestAudit);
}

/// Whether any of the samples is finite and not zero.
bool sounds(const Sample* samples, int count)
{
    return std::any_of(samples, samples + count, is_usable);
}
} // namespace

void require_sizes(int num_antennas, int num_sources)
{
    in_range("num_antennas", num_antennas, 1, kMostAntennas);
    in_range("num_sources", num_sources, 1, kMostSources);
}

BlindEngine::BlindEngine(std::unique_ptr<Model> model, std::unique_ptr<Model> spare)
    : Engine(model->antennas, model->sources), plan_(model->plan), model_(std::move(model)),
      search_(std::move(spare)), audit_(audited_samples(plan_)),
      history_(num_antennas(), std::max(plan_.longest_window, audit_.longest() + int(latency()))),
      emitted_(num_sources(), std::max(audit_.longest(), plan_.frame)),
      separated_(num_sources(), plan_.frame + kMaxLanes), ports_(num_antennas(), num_sources()),
      emitting_(ports_.all())
{
}

void BlindEngine::reset()
{
    acquired_ = false;
    ports_.forget();
    reacquire();
}

/// The old model serves until a better one is found, which then takes over its ports.
void BlindEngine::reacquire()
{
    ports_.end_calm();
    scene_start_ = history_.time();
    search_.reset();
}

void BlindEngine::separate(Inputs in, Outputs out, size_t count)
{
    for (size_t done = 0; done < count;) {
        const int first = filled_,
                  length = int(std::min<size_t>(count - done, plan_.frame - first));
        if (!first || (!plan_.margin && !acquired_)) {
            update_ports(history_.time());
            emitting_ = ports_.all();
        }
        history_.append(in, done, length);
        filled_ += length;
        if (!plan_.margin) {
            const Span frame = history_.recent(filled_, filled_);
            if (filled_ == plan_.frame)
                separate_frame(frame);
            else if (acquired_)
                model_->separate(frame, first, separated_.data());
        }
        emit(first, length, out, done);
        emitted_.append(out, done, length);
        done += length;
        if (filled_ == plan_.frame)
            end_frame();
    }
}

void BlindEngine::separate_record(Inputs in, Outputs out, size_t count)
{
    record_ = in;
    record_length_ = count;
    search();
    Engine::separate_record(in, out, count);
    record_ = nullptr;
}

void BlindEngine::end_frame()
{
    filled_ = 0;
    search_.pass(plan_.frame);
    if (!frozen())
        search();
    if (plan_.margin)
        separate_frame(history_.recent(plan_.frame + plan_.margin, plan_.frame));
}

void BlindEngine::separate_frame(const Span& frame)
{
    if (!acquired_)
        return;
    const Evidence fresh = model_->separate(frame, 0, separated_.data());
    silent_samples_ = fresh.count > 0 ? 0 : silent_samples_ + frame.count;
    const bool odd_frame = model_->outdated_by(fresh) || overlooks_antenna(frame, fresh);
    odd_samples_ = odd_frame ? odd_samples_ + frame.count : 0;
    model_->track(frame, frozen() || odd_frame);
    evidence_.merge(1 - fresh.count / plan_.memory, fresh);
    find_dead_antennas(fresh);
    const bool fitted = fits_;
    assess();
    const bool upset = gain_ < plan_.upset_share * peak_gain_ - kUpsetDrop || (fitted && !fits_) ||
                       odd_samples_ > plan_.longest_window;
    if (upset) {
        peak_gain_ = 0;
        search_.hurry();
    }
    if (upset || !fits_ || odd_frame || frozen())
        ports_.end_calm();
    else
        ports_.pass_calm(*model_, evidence_, frame.count, history_.time());
}

/// Whether an antenna sounds unheard: it was dead when the model was found, or another one has
/// since spoiled every sample.
bool BlindEngine::overlooks_antenna(const Span& frame, const Evidence& fresh) const
{
    for (int a = 0; a < num_antennas(); ++a)
        if ((model_->gains()[a] == 0 || fresh.count == 0) && sounds(frame.x[a], frame.count))
            return true;
    return false;
}

void BlindEngine::search()
{
    for (;;) {
        if (!search_.running()) {
            if (!search_.due(acquired_ && fits_ && model_->certain(evidence_)))
                return;
            const Span window = search_window();
            if (!window.count)
                return;
            search_.begin(window);
        }
        if (search_.advance(acquired_ ? model_.get() : nullptr, record_))
            adopt_candidate();
        if (search_.running())
            return;
    }
}

/// The samples for an attempt; none if there are too few, or if they start in silence.
Span BlindEngine::search_window() const
{
    Span window = history_.recent(0, 0);
    if (record_) {
        const int64_t next = std::max<int64_t>(history_.time() - latency(), 0);
        window.count = int(std::min<int64_t>(plan_.longest_window, record_length_));
        window.time = std::min(next, record_length_ - window.count);
        window.x = advanced(record_, num_antennas(), window.time);
    } else if (const int64_t age = history_.time() - scene_start_; age >= plan_.shortest_window) {
        const int count = int(std::min<int64_t>(age, plan_.longest_window));
        window = history_.recent(count, count);
    }
    for (int a = 0; a < num_antennas(); ++a)
        if (sounds(window.x[a], std::min(window.count, plan_.frame)))
            return window;
    return window.part(0, 0);
}

void BlindEngine::adopt_candidate()
{
    if (acquired_)
        ports_.hand_over(*model_, *search_.candidate(), search_.evidence(),
                         search_.window().time + search_.window().count / 2);
    else
        ports_.take_in_order();
    std::swap(model_, search_.candidate());
    acquired_ = true;
    ports_.end_calm();
    silent_samples_ = odd_samples_ = 0;
    evidence_ = search_.evidence();
    find_dead_antennas(evidence_);
    peak_gain_ = 0;
    assess();
}

void BlindEngine::assess()
{
    gain_ = model_->gain(evidence_);
    peak_gain_ = std::max(peak_gain_, gain_);
    fits_ = model_->fit(evidence_) > plan_.lock_fit * (fits_ ? kLockHysteresis : 1);
}

void BlindEngine::find_dead_antennas(const Evidence& recent)
{
    const double loudest = recent.xx.diagonal().real().maxCoeff();
    for (int a = 0; recent.count > 0 && a < num_antennas(); ++a)
        dead_antennas_[a] = recent.xx(a, a).real() < kDeadAntenna * loudest;
}

void BlindEngine::update_ports(uint64_t position)
{
    bool audible =
        acquired_ && (position > 0 || !plan_.margin) && silent_samples_ < plan_.memory + latency();
    if (audible && !fits_) {
        const double chance = model_->gain_by_chance(evidence_.count);
        const double structure = std::max(gain_, 0.0) + model_->coherence(evidence_);
        audible = structure > (kLeastStructure + chance) * (ports_.any_active() ? kHysteresis : 1);
    }
    for (int index = 0; index < num_sources(); ++index)
        if (ports_.update_activity(index, audible, *model_, evidence_))
            events().push_back({position, index, ports_.all()[index].active});
}

void BlindEngine::emit(int first, int count, Outputs out, size_t at) const
{
    for (int index = 0; index < num_sources(); ++index) {
        const Port port = emitting_[index];
        if (port.active)
            emit_samples(separated_[port.source] + first, port.turn, count, out[index] + at);
        else
            std::fill_n(out[index] + at, count, Sample());
    }
}

/// The latest outputs of the present scene, and the inputs that they came from.
audit::Stretch BlindEngine::recent_stretch() const
{
    const int lag = int(latency());
    const int count =
        int(std::clamp<int64_t>(history_.time() - scene_start_ - lag, 0, audit_.longest()));
    return {history_.recent(count + lag, count).x.data(), num_antennas(),
            emitted_.recent(count, count).x.data(), num_sources(), count};
}

void BlindEngine::report_ports(Status& status) const
{
    const audit::Stretch recent = recent_stretch();
    const std::vector<audit::Finding> findings = audit_.examine(recent);
    std::vector<Claim> claims;
    for (int index = 0; index < num_sources(); ++index) {
        const int source = ports_.all()[index].source;
        const double error = model_->error(source, evidence_);
        Claim claim = audit::claim_after(findings[index], error, error);
        const double power = std::pow(recent.y_levels[index] / model_->level(), 2);
        const bool misfit = audit::refutes(model_->misfit(source), evidence_.error(source));
        if (claim.doubt != Doubt::acquiring && (!fits_ || misfit))
            claim.doubt = Doubt::poor_fit;
        else if (recent.count() && power < kPause * evidence_.recovered[source] / evidence_.count)
            claim.doubt = Doubt::quiet;
        claims.push_back(claim);
    }
    // Beyond the antennas, each source's estimate leans on the columns of all the others.
    const bool outrun = num_sources() > num_antennas() &&
                        std::any_of(claims.begin(), claims.end(), [](const Claim& claim) {
                            return claim.doubt == Doubt::too_fast;
                        });
    for (int index = 0; index < num_sources(); ++index) {
        if (outrun && claims[index].doubt == Doubt::none)
            claims[index].doubt = Doubt::too_fast;
        if (ports_.all()[index].active)
            report_claim(claims[index], index, status);
    }
}

Status BlindEngine::status() const
{
    Status status = idle_status();
    if (!acquired_)
        return status;
    status.model_fit = float(model_->fit(evidence_));
    report_ports(status);
    const Small mixing = model_->mixing() / model_->level();
    for (int index = 0; index < num_sources(); ++index) {
        const Port& port = ports_.all()[index];
        if (!port.active)
            continue;
        status.active[index] = true;
        for (int a = 0; a < num_antennas(); ++a)
            status.mixing[a][index] = Sample(mixing(a, port.source) / Complex(port.turn));
    }
    for (int a = 0; a < num_antennas(); ++a)
        if (dead_antennas_[a])
            status.bad_antennas.push_back(a);
    return status;
}

} // namespace amlss::underdetermined
