// Knows each source again from one fit to the next, and gives it a port.

#include "core/echoes/learner.h"
#include "core/scene/source.h"

namespace amlss::echoes
{

namespace
{
/// Responses this alike are one transmitter's, or a quarter of that if its last filter hears it.
constexpr double kSameSource = 0.8;

constexpr size_t kMostMembers = 2 * kMaxAntennas;
} // namespace

/// Returns whether a source has come or gone.
bool Learner::admit(std::vector<Source> found)
{
    bool has_news = false;
    std::vector<size_t> indices;
    for (const Source& source : found) {
        Member& member = member_for(source, found);
        member.last_heard = position_;
        has_news |= !member.is_present;
        indices.push_back(&member - members_.data());
    }
    for (size_t index = 0; index < found.size(); ++index)
        carry_on(members_[indices[index]], std::move(found[index]));
    for (Member& member : members_)
        if (member.is_present && member.last_heard != position_)
            member.is_present = false, has_news = true;
    std::stable_sort(members_.begin(), members_.end(),
                     [](const Member& a, const Member& b) { return a.last_heard > b.last_heard; });
    members_.resize(std::min(members_.size(), kMostMembers));
    is_retuned_ &= found.empty();
    return has_news;
}

/// The share of a member's last output that a source explains.
double Learner::continuity(const Source& source, const Member& member) const
{
    if (!member.is_present)
        return 0;
    const Vector old = stack_.coordinates(member.source.filter);
    return std::min(
        (source.image.basis.adjoint() * old).squaredNorm() / (old.squaredNorm() + 1e-300), 1.0);
}

/// Motion spoils the white responses, and a jammer the plain ones.
double Learner::likeness(const Source& source, const Member& member) const
{
    const Matrix plain = Matrix::Identity(layout_.antennas, layout_.antennas);
    return (1 + 3 * continuity(source, member)) *
           std::max(alikeness(source, member.source, stack_.spatial()),
                    alikeness(source, member.source, plain));
}

Learner::Member& Learner::member_for(const Source& source, const std::vector<Source>& found)
{
    Member* best = nullptr;
    double most = kSameSource;
    for (Member& member : members_) {
        const auto is_likelier = [&](const Source& other) {
            return likeness(other, member) > likeness(source, member);
        };
        double alike = likeness(source, member);
        if (member.source.id == source.id && (is_retuned_ || member.source.responses.size() == 0))
            alike = HUGE_VAL;
        else if (std::any_of(found.begin(), found.end(), is_likelier))
            continue;
        if (member.last_heard != position_ && alike > most)
            most = alike, best = &member;
    }
    if (best)
        return *best;
    members_.emplace_back().source.id = next_id_++ & INT32_MAX;
    return members_.back();
}

/// Gives a source the phase of its port and, unless it moves or has changed, the gain.
void Learner::carry_on(Member& member, Source source)
{
    member.unforeseen = 1;
    member.has_drifted = false;
    if (member.source.filter.weights.size()) {
        const Vector old = stack_.coordinates(member.source.filter);
        const Complex turn = std::polar(1.0, std::arg(old.dot(source.v)));
        for (Filter* filter : {&source.filter, &source.probe})
            filter->weights *= turn, filter->slope *= turn;
        source.column /= turn;
        source.reference /= turn;
        member.unforeseen = 1 - continuity(source, member);
        const Source& last = member.source;
        member.has_drifted =
            source.has_structure() &&
            member.unforeseen > 2 * (last.leak + source.leak) + linear::kNegligible;
        const double gain = member.gain * old.norm();
        const bool keeps_gain = !is_moving_ && member.unforeseen < linear::kSharpError / 4 &&
                                std::max(gain * gain, 1 / (gain * gain)) < linear::kLoudest;
        member.gain = keeps_gain ? gain : 1;
    }
    source.id = member.source.id;
    source.image.basis = source.image.lagged = Matrix();
    member.source = std::move(source);
    member.is_present = true;
}

/// The best without a port takes one never used, or else that of the one gone longest.
void Learner::hand_out_ports()
{
    std::vector<Applicant> heard;
    std::vector<Member*> waiting;
    for (Member& member : members_) {
        if (member.source.is_mirror_image)
            member.port = -1;
        else
            heard.push_back({&member.port, member.is_present, member.source.column});
    }
    follow_pins(pins_, heard);
    for (Member& member : members_)
        if (member.is_present && member.port < 0 && !member.source.is_mirror_image)
            waiting.push_back(&member);
    std::stable_sort(waiting.begin(), waiting.end(), [](const Member* a, const Member* b) {
        return std::pair(!a->source.has_structure(), a->source.noise) <
               std::pair(!b->source.has_structure(), b->source.noise);
    });
    for (Member* member : waiting) {
        Member* displaced = nullptr;
        uint64_t least = UINT64_MAX;
        for (int port = 0; port < int(pins_.size()); ++port) {
            const auto holder =
                std::find_if(members_.begin(), members_.end(),
                             [&](const Member& other) { return other.port == port; });
            const bool is_unused = holder == members_.end();
            const bool yields = is_unused || !holder->is_present ||
                                member->source.has_structure() > holder->source.has_structure();
            const uint64_t busy_until = is_unused ? 0 : holder->last_heard + 1;
            if (!pins_[port].is_set() && yields && busy_until < least)
                least = busy_until, member->port = port, displaced = is_unused ? nullptr : &*holder;
        }
        if (displaced)
            displaced->port = -1;
    }
}

} // namespace amlss::echoes
