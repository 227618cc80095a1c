#include "core/linear/roster.h"

#include "core/linear/retune.h"

namespace amlss::linear
{

namespace
{
/// How alike two columns must be to continue a source that is present.
constexpr double kContinues = 0.5;

/// Of two equal matches, that by the columns themselves wins.
constexpr double kOutputTrust = 0.99;

/// A match with an early, rough fit yields to one with a settled source.
constexpr double kFreshTrust = 0.8, kTrustedCount = 300;

/// A source that is back within kQuickReturn holds is keyed on and off, so its hold doubles.
constexpr size_t kLongestHold = 65536, kQuickReturn = 4;

/// A newcomer takes a port from another only with this many times its SINR.
constexpr double kClearlyBetter = 4;

/// Beyond this many, those gone longest are forgotten.
constexpr size_t kMostMembers = 2 * kMaxAntennas;

/// From 0 to 1. A weak source's column is known only up to traces of strong ones, so the columns
/// are also compared by the outputs that they would reach.
double likeness(const Subspace& subspace, const Source& source, const Vector& column)
{
    const int rank = subspace.rank();
    const Vector white = subspace.whitening().adjoint() * column;
    const Vector powers = white.cwiseAbs2().cwiseProduct(subspace.powers());
    const double among_signals = powers.segment(1, rank).sum().real() /
                                 (powers.segment(1, subspace.live()).sum().real() + 1e-300);
    const Vector v = subspace.whitened(source.weights).segment(1, rank);
    const double by_output = std::norm(v.dot(white.segment(1, rank))) /
                             (v.squaredNorm() * white.segment(1, rank).squaredNorm() + 1e-300);
    return std::max(column_likeness(source.column, column, subspace.gains()),
                    kOutputTrust * by_output * among_signals);
}

void turn(Source& source, Complex towards)
{
    if (!(std::abs(towards) > 0))
        return;
    const Complex phase = towards / std::abs(towards);
    source.weights *= phase;
    source.free_weights *= phase;
    source.column *= phase;
}
} // namespace

const Roster::Member& Roster::member(int identity) const
{
    return *std::find_if(members_.begin(), members_.end(),
                         [&](const Member& member) { return member.identity == identity; });
}

Roster::Member& Roster::edit(int identity)
{
    return const_cast<Member&>(member(identity));
}

Roster::Member& Roster::add_member()
{
    Member& added = members_.emplace_back();
    added.identity = next_identity_++ & INT32_MAX;
    added.hold = kFirstHold;
    return added;
}

void Roster::clear()
{
    members_.clear();
    retune_.resize(0);
}

int Roster::reserve_port(int port)
{
    Member& added = add_member();
    added.port = port;
    added.present = true;
    return added.identity;
}

void Roster::describe_reserved(const Matrix& columns)
{
    for (Member& member : members_)
        member.fresh.emplace().column = columns.col(member.port);
}

bool Roster::has_free_port() const
{
    return std::count_if(members_.begin(), members_.end(), [](const Member& member) {
               return member.present && member.port >= 0;
           }) < num_ports_;
}

void Roster::look_for_retune(const Scene& scene)
{
    std::vector<Vector> heard, known;
    for (const Member& member : members_)
        if (member.settled) {
            known.push_back(member.settled->column);
            if (member.was_heard())
                heard.push_back(member.settled->column);
        }
    retune_ = find_retune(heard, known, scene, retuned_);
}

Vector Roster::settled_column(const Member& member) const
{
    return retune_.size() ? member.settled->column.cwiseProduct(retune_) : member.settled->column;
}

/// How likely the source is this member, from 0 for not at all to 1.
double Roster::match(const Subspace& subspace, const Source& source, const Member& member) const
{
    if (source.identity == member.identity)
        return 1;
    double best = 0;
    if (member.settled) {
        const double alike = likeness(subspace, source, settled_column(member));
        best = alike > (member.was_heard() ? kContinues : kSameColumn) ? alike : 0;
    }
    if (member.fresh) {
        const double alike = likeness(subspace, source, member.fresh->column);
        if (alike > kContinues / 2 || !member.settled)
            best = std::max(best, (subspace.count() > kTrustedCount ? 1 : kFreshTrust) * alike);
    }
    return best;
}

void Roster::admit(Scene& scene, uint64_t time, bool retuned)
{
    retuned_ = retuned;
    look_for_retune(scene);
    Sources& sources = scene.sources;
    Eigen::MatrixXd matches(sources.size(), members_.size());
    for (int i = 0; i < matches.rows(); ++i)
        for (int k = 0; k < matches.cols(); ++k)
            matches(i, k) = match(scene.subspace, sources[i], members_[k]);
    for (Source& source : sources)
        source.identity = -1;
    for (Eigen::Index i, k; matches.size() && matches.maxCoeff(&i, &k) > 0;) {
        const Member& member = members_[k];
        const bool continues =
            member.fresh && likeness(scene.subspace, sources[i], member.fresh->column) > kContinues;
        const Vector old =
            continues || !member.settled ? member.fresh->column : settled_column(member);
        sources[i].identity = member.identity;
        turn(sources[i], sources[i].weights.dot(old));
        matches.row(i).setZero();
        matches.col(k).setZero();
    }
    for (Source& source : sources)
        if (source.identity < 0)
            source.identity = add_member().identity;
    take_attendance(sources, time);
}

void Roster::take_attendance(const Sources& sources, uint64_t time)
{
    for (Member& member : members_) {
        const auto source = std::find_if(sources.begin(), sources.end(), [&](const Source& s) {
            return s.identity == member.identity;
        });
        const bool present = source != sources.end();
        if (present && !member.present && member.settled && !member.was_present &&
            time - member.last_present < kQuickReturn * member.hold)
            member.hold = std::min(2 * member.hold, kLongestHold);
        if (present || member.present)
            member.last_present = time;
        member.present = present;
        member.fresh = present ? std::optional(*source) : std::nullopt;
    }
    std::stable_sort(members_.begin(), members_.end(), [](const Member& a, const Member& b) {
        return std::tie(a.present, a.last_present) > std::tie(b.present, b.last_present);
    });
    members_.erase(std::remove_if(members_.begin(), members_.end(),
                                  [](const Member& m) { return !m.present && !m.settled; }),
                   members_.end());
    while (members_.size() > kMostMembers && !members_.back().present)
        members_.pop_back();
    hand_out_ports(sources);
}

/// The best source without a port takes one that a retune has emptied; else one never used; else
/// that of the source gone longest; else that of a Gaussian, or of a much weaker source that has
/// only just been found.
void Roster::hand_out_ports(const Sources& sources)
{
    for (const Source& source : sources) {
        Member& waiting = edit(source.identity);
        for (Member& other : members_)
            if (retuned_ && waiting.port < 0 && !other.present)
                std::swap(waiting.port, other.port);
        for (int port = 0; port < num_ports_ && waiting.port < 0; ++port)
            if (std::none_of(members_.begin(), members_.end(),
                             [&](const Member& other) { return other.port == port; }))
                waiting.port = port;
        for (auto other = members_.rbegin(); other != members_.rend() && waiting.port < 0;
             ++other) {
            const auto yields = [&](const Source& holder) {
                if (holder.gaussian != source.gaussian)
                    return holder.gaussian && (!other->settled || other->settled->gaussian);
                return !other->settled && source.sinr() > kClearlyBetter * holder.sinr();
            };
            if (other->port >= 0 && (!other->present || yields(*other->fresh)))
                std::swap(waiting.port, other->port);
        }
    }
}

void Roster::settle(const Sources& sources)
{
    for (Member& member : members_) {
        if (member.settled)
            member.settled->column = settled_column(member);
        member.was_present = member.present;
        member.fresh.reset();
    }
    retune_.resize(0);
    retuned_ = false;
    for (const Source& source : sources)
        edit(source.identity).settled = source;
}

} // namespace amlss::linear
