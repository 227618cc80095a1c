// What the learner puts out: beams, decisions and the status.

#include "core/runtime/learner.h"
#include "core/runtime/windows.h"
#include "core/scene/claims.h"

#include <utility>

namespace amlss::linear
{

void Learner::fill_beams()
{
    beams_ = schedule_.silence();
    const Combiner& combiner = tracker_.combiner();
    const int inputs = layout_.inputs();
    auto rest = beams_.of(beams_.num_ports()).tail(inputs);
    for (int i = 0; i < scene_.size(); ++i) {
        const Source& source = scene_.sources[i];
        weights_ = combiner.weights.col(i).cwiseProduct(scene_.gains);
        if (source.role != Source::Role::faint && scene_.gains[0] > 0)
            rest -=
                (weights_.conjugate() * (scene_.columns(0, i) / scene_.gains[0])).cast<Sample>();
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

void Learner::note(const char* action)
{
    decision_.position = position_;
    decision_.action = action;
    decision_.sources = count_heard(scene_);
    decision_.decimation = scene_.crop.decimation;
    decision_.doppler = has_scene_ ? tracker_.doppler() : 0;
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
        const bool is_untried = retuned_ || (is_stale_ && committed_at_ < changed_at_ + 1) ||
                                (fitted_for_ < 4 * first_window() && !member.last.source.held);
        if (!also_absent && claimed.doubt != Doubt::quiet &&
            (claimed.doubt == Doubt::none ? is_untried : is_young))
            claimed.doubt = Doubt::acquiring;
        if (claimed.doubt == Doubt::none && position_ < escapes_until_)
            claimed.doubt = Doubt::too_fast;
        report_claim(claimed, member.port, status);
        status.model_fit += claimed.sinr > 0 ? 1 / (1 + 1 / claimed.sinr) : 0;
        ++reported;
        if (column.size() == 0 || !column.cast<Sample>().allFinite())
            continue;
        for (int antenna = 0; antenna < layout_.antennas; ++antenna)
            status.mixing[antenna][member.port] = Sample(column[antenna]);
    }
    status.model_fit /= std::max(reported, 1);
}

} // namespace amlss::linear
