#include "core/runtime/roster.h"

#include "core/numerics/chance.h"
#include "core/runtime/likeness.h"

#include <utility>

namespace amlss::linear
{

namespace
{
/// Beyond this many, those gone longest are forgotten.
constexpr size_t kMostMembers = 2 * kMaxAntennas;

const Source* find_source(const Scene& scene, int id)
{
    const int index = scene.find(id);
    return index < 0 ? nullptr : &scene.sources[index];
}

} // namespace

void Roster::Member::remember(Source source, const Vector& column)
{
    if (last.source.established && !source.established) // a rough fit may be another's
        return;
    if (source.quiet && last.source.established) { // silence leaves its column as sure as it was
        source.noise = std::min(source.noise, last.source.noise);
        source.variance = std::min(source.variance, last.source.variance);
    }
    last = {source, column};
}

void Roster::Member::note_heard(uint64_t first, uint64_t last)
{
    if (quiet_since && first > *quiet_since)
        hold = std::max(hold, std::min(4 * (first - *quiet_since), kLongestHold));
    quiet_since.reset();
    last_heard = last;
}

Roster::Member& Roster::member(int id)
{
    return *std::find_if(members_.begin(), members_.end(),
                         [&](const Member& member) { return member.id() == id; });
}

Roster::Member& Roster::add_member()
{
    Member& added = members_.emplace_back();
    added.last.source.id = next_id_++ & INT32_MAX;
    return added;
}

int Roster::reserve(int port, const Vector& weights)
{
    Member& added = add_member();
    added.port = port;
    added.loaded = weights;
    return added.id();
}

void Roster::dismiss(bool keeps_present)
{
    // Those that were hardly heard may have been mistakes.
    double longest = 0;
    for (const Member& known : members_)
        longest = std::max(longest, known.last.source.heard_for);
    members_.erase(std::remove_if(members_.begin(), members_.end(),
                                  [&](const Member& known) {
                                      return !(keeps_present && known.present) &&
                                             known.last.source.heard_for < longest / 8;
                                  }),
                   members_.end());
    for (Member& known : members_) {
        known.present &= keeps_present;
        known.port = known.present ? known.port : -1;
        known.last_heard = 0;
        known.quiet_since.reset();
    }
}

void Roster::pin(int port, const Vector& column, const Scene& scene)
{
    pins_[port].column = column;
    hand_out_ports(scene, false);
}

bool Roster::has_free_port() const
{
    return std::count_if(members_.begin(), members_.end(), [](const Member& member) {
               return member.present && member.port >= 0 && !member.quiet_since;
           }) < num_ports_;
}

void Roster::take_attendance(const Scene& scene, uint64_t first, uint64_t last)
{
    for (const Source& source : scene.sources) {
        if (source.id < 0)
            continue;
        Member& known = member(source.id);
        known.hold = std::max(known.hold, kFirstHold * scene.crop.decimation);
        if (source.quiet)
            known.quiet_since = known.quiet_since.value_or(first);
        else
            known.note_heard(first, last);
    }
}

bool Roster::enrol(const Remembered& pulsed, uint64_t hold)
{
    const int port = unused_port();
    if (port < 0 || std::any_of(
                        members_.begin(), members_.end(),
                        [&](const Member& known) {
                            return known.port >= 0 && known.last.column.size() &&
                                   alignment(known.last.column, pulsed.column) > 1 - kSameColumn;
                        }))
        return false;
    Member& added = add_member();
    const int id = added.id();
    added.last = pulsed;
    added.last.source.id = id;
    added.port = port;
    added.hold = hold;
    return true;
}

int Roster::unused_port() const
{
    for (int port = 0; port < num_ports_; ++port)
        if (!pins_[port].is_set() &&
            std::none_of(members_.begin(), members_.end(),
                         [&](const Member& known) { return known.port == port; }))
            return port;
    return -1;
}

void Roster::remember(const Scene& scene)
{
    for (int i = 0; i < scene.size(); ++i)
        if (scene.sources[i].id >= 0)
            member(scene.sources[i].id).remember(scene.sources[i], scene.raw_column(i));
    std::stable_sort(members_.begin(), members_.end(),
                     [](const Member& a, const Member& b) { return a.last_heard > b.last_heard; });
}

Roster::Change Roster::admit(Scene& scene, const Circumstances& when)
{
    Combiner combiner;
    combiner.aim(scene);
    for (Source& source : scene.sources)
        if (!source.is_sender())
            source.id = -1;
    for (Member& known : members_) {
        if (known.loaded.size())
            known.last.column = column_heard_by(std::exchange(known.loaded, {}), scene);
        complete(known.last.column, scene);
    }
    const bool retuned = follow_retune(scene, combiner, when);
    const Change change{retuned,
                        retuned || !is_within(scene.raw_noise() / when.old_noise, kLoudest)};
    match(scene, combiner, when);
    for (int i = 0; i < scene.size(); ++i) {
        Source& source = scene.sources[i];
        source.heard_for = when.samples;
        if (source.id >= 0)
            carry_on(scene, i, combiner, when, change);
        else if (source.is_sender()) {
            source.id = add_member().id();
            source.established = source.held = false;
        }
        if (source.is_sender() && source.varies && !source.held)
            member(source.id).hold = std::max<uint64_t>(member(source.id).hold, when.samples);
    }
    if (retuned || !change.stepped) // or else their levels mean nothing
        add_quiet_members(scene, retuned || when.retuned);
    note_absences(scene, when.time - when.samples);
    hand_out_ports(scene, when.retuned);
    return change;
}

/// Gives source i its member's phase, gain and certainty.
void Roster::carry_on(Scene& scene, int i, const Combiner& combiner, const Circumstances& when,
                      const Change& change)
{
    Source& source = scene.sources[i];
    auto& [old, raw_column] = member(source.id).last;
    const Vector column = scene.gains.cwiseProduct(raw_column);
    const Complex turn = combiner.weights.col(i).dot(column);
    // A level is the source's state, so the port keeps its gain.
    const double level = scene.columns.col(i).squaredNorm() / column.squaredNorm();
    const bool has_sunk = level < 8 * kNegligible && source.noise < kUnknown && !source.varies;
    const bool keeps_gain = old.established && !change.stepped && level < kLoudest / 2 &&
                            !has_sunk && when.drift < kSameColumn;
    scene.columns.col(i) *= std::polar(keeps_gain ? 1 / std::sqrt(level) : 1, std::arg(turn));
    if (source.held && when.keeps_crop && when.samples < kFirstHold * scene.crop.decimation)
        source = old, source.held = true;
    if (keeps_gain)
        source.heard_for = std::max<double>(old.heard_for, when.samples);
    // If the old noise was another source, the column took in some of it.
    const double taken_in = scene.raw_noise() < kUnknown * when.old_noise ? old.noise : 0;
    source.variance = old.variance + taken_in;
    source.floor_variance = old.floor_variance + taken_in;
    source.quiet = false;
    old.established &= source.established || !(change.retuned || when.is_moving);
    if (change.stepped)
        raw_column *= std::sqrt(level);
}

/// Those that are not in the scene left at `since`. Only established ones are worth remembering.
void Roster::note_absences(const Scene& scene, uint64_t since)
{
    for (Member& known : members_) {
        const bool is_present = scene.find(known.id()) >= 0;
        if (known.present && !is_present && !known.quiet_since)
            known.quiet_since = since;
        known.present = is_present;
    }
    members_.erase(
        std::remove_if(members_.begin(), members_.end(),
                       [](const Member& m) { return !m.present && !m.last.source.established; }),
        members_.end());
    for (int index = members_.size() - 1; members_.size() > kMostMembers && index >= 0; --index)
        if (!members_[index].present)
            members_.erase(members_.begin() + index);
}

/// A first fit may be too rough to show a retune, so each search since the change looks again.
bool Roster::follow_retune(Scene& scene, const Combiner& combiner, const Circumstances& when)
{
    if (scene.count([&](const Source& source) {
            return source.held || (!when.retuned && source.is_sender() && !source.is_resolved());
        }))
        return false;
    std::vector<Vector> heard;
    for (const Member& known : members_)
        if ((known.quiet_since ? *known.quiet_since + when.samples >= when.time : known.present) &&
            (when.retuned || known.last.source.established))
            heard.push_back(known.last.column);
    const Vector factors = find_retune(scene, combiner, heard, when.retuned);
    if (factors.size() == 0)
        return false;
    for (Member& known : members_)
        known.last.column.array() *= factors.array();
    for (Source& source : scene.sources)
        source.id = -1;
    return true;
}

/// Gives each source without a number that of the likest member, if their errors explain the rest.
void Roster::match(Scene& scene, const Combiner& combiner, const Circumstances& when)
{
    RealMatrix alike = RealMatrix::Zero(scene.size(), members_.size());
    for (size_t k = 0; k < members_.size(); ++k) {
        const Member& known = members_[k];
        if (find_source(scene, known.id()) || scene.size() == 0)
            continue;
        alike.col(k) = likeness(scene, combiner, known.last.column);
        const Source& old = known.last.source;
        for (int i = 0; i < scene.size(); ++i) {
            const Source& source = scene.sources[i];
            // Close neighbours inflate the old errors without making the column less sure.
            const double error = source.variance + source.leak + old.floor_variance +
                                 std::min(old.variance + old.noise / 4, kSameColumn / 2);
            const double allowed =
                old.established
                    ? kSameColumn + 4 * error +
                          known.present * (when.drift + when.is_moving * kLoudest * old.noise)
                    : 1;
            if (source.id >= 0 || !source.is_sender() ||
                alike(i, k) < std::max(1 - allowed, when.is_moving ? kSameColumn : kUnknown))
                alike(i, k) = 0;
        }
    }
    for (Eigen::Index i, k; alike.size() && alike.maxCoeff(&i, &k) > 0;) {
        scene.sources[i].id = members_[k].id();
        alike.row(i).setZero();
        alike.col(k).setZero();
    }
}

/// A column stays in the scene while its source is quiet, if the array has room for it.
void Roster::add_quiet_members(Scene& scene, bool retuned)
{
    for (const Member& known : members_) {
        if (!known.present || !known.last.source.established || find_source(scene, known.id()) ||
            known.last.source.noise * known.last.source.band_share > 0.5 ||
            scene.floor_size() == 0 || (retuned && !known.quiet_since))
            continue;
        Combiner combiner;
        combiner.aim(scene);
        if (is_new_direction(scene, combiner, known.last.column)) {
            scene.add(known.last.source, scene.gains.cwiseProduct(known.last.column));
            scene.sources.back().held = scene.sources.back().quiet = true;
        }
    }
}

/// The best source without a port takes one that a retune has emptied; else one never used; else
/// that of the source heard longest ago, if that is quiet; else that of a Gaussian.
void Roster::hand_out_ports(const Scene& scene, bool retuned)
{
    std::vector<const Source*> waiting;
    for (const Source& source : scene.sources)
        if (source.is_sender() && !source.quiet)
            waiting.push_back(&source);
    std::stable_sort(waiting.begin(), waiting.end(), [](const Source* a, const Source* b) {
        return std::pair(!a->has_structure(), a->noise) < std::pair(!b->has_structure(), b->noise);
    });
    for (Member& known : members_)
        if (retuned && !known.present)
            known.port = -1;
    std::vector<Applicant> applicants;
    for (Member& known : members_)
        if (const Source* source = find_source(scene, known.id()))
            applicants.push_back(
                {&known.port, !source->quiet, scene.raw_column(source - scene.sources.data())});
        else
            applicants.push_back({&known.port, false, known.last.column});
    follow_pins(pins_, applicants);
    for (const Source* source : waiting) {
        int& port = member(source->id).port;
        if (port < 0)
            port = unused_port();
        for (const bool by_merit : {false, true})
            for (auto other = members_.rbegin(); other != members_.rend() && port < 0; ++other) {
                const Source* holder = find_source(scene, other->id());
                const bool yields =
                    !holder || holder->quiet ||
                    (by_merit && (source->has_structure() != holder->has_structure()
                                      ? source->has_structure()
                                      : !holder->established && 4 * source->noise < holder->noise));
                if (other->port >= 0 && yields && !pins_[other->port].is_set())
                    std::swap(port, other->port);
            }
    }
}

} // namespace amlss::linear
