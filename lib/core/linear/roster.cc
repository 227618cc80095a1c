#include "core/linear/roster.h"

namespace amlss::linear
{

namespace
{
/// How alike two columns must be: to continue a source that is present, or to be one that left.
constexpr double kContinues = 0.5, kReturns = 0.92;

/// A match with an early, rough fit yields to one with a settled source.
constexpr double kFreshTrust = 0.8, kTrustedCount = 300;

/// A source that is back within kQuickReturn holds is keyed on and off, so its hold doubles.
constexpr size_t kLongestHold = 65536, kQuickReturn = 4;

/// A retune leaves a source's power within this factor.
constexpr double kSamePower = 2;

/// A later proposal for a retune must beat an earlier one by this many votes.
constexpr double kSimplerTurn = 0.02;

/// A newcomer takes a port from another only with this many times its SINR.
constexpr double kClearlyBetter = 4;

constexpr size_t kMostMembers = 2 * kMaxAntennas;

double cosine(const Vector& a, const Vector& b, const RealVector& gains)
{
    const Vector x = a.cwiseProduct(gains), y = b.cwiseProduct(gains);
    return std::norm(x.dot(y)) / (x.squaredNorm() * y.squaredNorm() + 1e-300);
}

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
    return std::max(cosine(source.column, column, subspace.gains()),
                    0.99 * by_output * among_signals);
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

/// A retune turns, and a gain step scales, every column alike at each input. Each pairing of one
/// old source with a new one proposes that change, and the other sources vote.
void Roster::find_retune(const Scene& scene, bool retuned)
{
    const RealVector& gains = scene.subspace.gains();
    std::vector<const Source*> before;
    for (const Member& member : members_)
        if (member.settled && member.was_present && !member.settled->quiet)
            before.push_back(&*member.settled);
    const auto votes = [&](const Vector& phases, const std::vector<const Source*>& voters) {
        double total = 0, most = 0;
        for (const Source* old : voters) {
            double best = 0;
            for (const Source& source : scene.sources)
                best =
                    std::max(best, cosine(old->column.cwiseProduct(phases), source.column, gains));
            total += best;
            most = std::max(most, best);
        }
        return std::pair(total, most);
    };
    retune_.resize(0);
    std::vector<const Source*> everyone;
    for (const Member& member : members_)
        if (member.settled)
            everyone.push_back(&*member.settled);
    const Vector unturned = Vector::Ones(gains.size());
    // Any one source fits some retune, so it must not be one that is already known.
    if (before.empty() ||
        (!retuned && before.size() == 1 && votes(unturned, everyone).second > kReturns))
        return;
    double best = votes(unturned, before).first + (retuned ? 0 : 0.1 * before.size());
    if (!retuned) // without a tag, it takes all of them to tell a retune from a handover
        best = std::max(best, 0.8 * before.size());
    const Source& leader = **std::max_element(before.begin(), before.end(), [](auto a, auto b) {
        return a->column.squaredNorm() < b->column.squaredNorm();
    });
    for (const Source& source : scene.sources) {
        const double change = source.column.squaredNorm() / leader.column.squaredNorm();
        const bool others_vote = before.size() > 1;
        if (!retuned && !others_vote && (change > kSamePower || change < 1 / kSamePower))
            continue;
        Vector ratios = source.column.cwiseProduct(leader.column.conjugate());
        ratios *= std::polar(1.0, -std::arg(ratios.sum())); // the common phase cannot be known
        const Vector phases = ratios.array() / (ratios.array().abs() + 1e-300);
        ratios.array() /=
            leader.column.array().abs2() + 0.01 * leader.column.squaredNorm() / ratios.size();
        for (const Vector& proposal : {phases, others_vote ? ratios : phases})
            if (const double total = votes(proposal, before).first; total > best) {
                best = total + kSimplerTurn;
                retune_ = proposal;
            }
    }
}

void Roster::admit(Scene& scene, uint64_t time, bool retuned)
{
    retuned_ = retuned;
    find_retune(scene, retuned);
    Sources& sources = scene.sources;
    const auto settled_column = [&](const Member& member) -> Vector {
        return retune_.size() ? member.settled->column.cwiseProduct(retune_)
                              : member.settled->column;
    };
    Eigen::MatrixXd matches = Eigen::MatrixXd::Zero(sources.size(), members_.size());
    for (int i = 0; i < matches.rows(); ++i)
        for (int k = 0; k < matches.cols(); ++k) {
            const Member& member = members_[k];
            if (member.settled) {
                const double alike = likeness(scene.subspace, sources[i], settled_column(member));
                const bool heard = member.was_present && !member.settled->quiet;
                matches(i, k) = alike > (heard ? kContinues : kReturns) ? alike : 0;
            }
            if (member.fresh) {
                const double alike = likeness(scene.subspace, sources[i], member.fresh->column);
                if (alike > kContinues / 2 || !member.settled)
                    matches(i, k) = std::max(
                        matches(i, k),
                        (scene.subspace.count() > kTrustedCount ? 1 : kFreshTrust) * alike);
            }
            if (sources[i].identity == member.identity)
                matches(i, k) = 1;
        }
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
        if (member.settled && retune_.size())
            member.settled->column.array() *= retune_.array();
        member.was_present = member.present;
        member.fresh.reset();
    }
    retune_.resize(0);
    retuned_ = false;
    for (const Source& source : sources)
        edit(source.identity).settled = source;
}

} // namespace amlss::linear
