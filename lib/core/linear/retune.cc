#include "core/linear/retune.h"

namespace amlss::linear
{

namespace
{
/// A retune leaves a source's power within this factor.
constexpr double kSamePower = 2;

/// A later proposal must beat an earlier one by this many votes.
constexpr double kSimplerTurn = 0.02;

/// Without a tag, it takes all sources to tell a retune from a handover: on average, each must
/// fit this well, and this much better than with no retune.
constexpr double kUntaggedVote = 0.8, kUntaggedGain = 0.1;

/// An input that hears less than this share of the mean tells nothing about its gain.
constexpr double kFaintInput = 0.01;

double best_likeness(const Vector& column, const Scene& scene)
{
    double best = 0;
    for (const Source& source : scene.sources)
        best = std::max(best, column_likeness(column, source.column, scene.subspace.gains()));
    return best;
}

double votes_for(const Vector& turn, const std::vector<Vector>& voters, const Scene& scene)
{
    double total = 0;
    for (const Vector& column : voters)
        total += best_likeness(column.cwiseProduct(turn), scene);
    return total;
}
} // namespace

double column_likeness(const Vector& a, const Vector& b, const RealVector& gains)
{
    const auto x = a.cwiseProduct(gains), y = b.cwiseProduct(gains);
    return std::norm(x.dot(y)) / (x.squaredNorm() * y.squaredNorm() + 1e-300);
}

/// A retune turns, and a gain step scales, every column alike at each input. Each pairing of the
/// strongest old source with a new one proposes that change, and the other sources vote.
Vector find_retune(const std::vector<Vector>& heard, const std::vector<Vector>& known,
                   const Scene& scene, bool tagged)
{
    // Any one source fits some retune, so it must not be one that is already known.
    const bool unproven = !tagged && heard.size() == 1;
    const auto is_back = [&](const Vector& old) { return best_likeness(old, scene) > kSameColumn; };
    if (heard.empty() || (unproven && std::any_of(known.begin(), known.end(), is_back)))
        return {};

    const Vector& leader = *std::max_element(heard.begin(), heard.end(), [](auto& a, auto& b) {
        return a.squaredNorm() < b.squaredNorm();
    });
    double best = votes_for(Vector::Ones(leader.size()), heard, scene);
    if (!tagged)
        best = std::max(best + kUntaggedGain * heard.size(), kUntaggedVote * heard.size());
    Vector retune;
    for (const Source& source : scene.sources) {
        const double change = source.column.squaredNorm() / leader.squaredNorm();
        if (unproven && (change > kSamePower || change < 1 / kSamePower))
            continue;
        Vector ratios = source.column.cwiseProduct(leader.conjugate());
        ratios *= std::polar(1.0, -std::arg(ratios.sum())); // the common phase cannot be known
        const Vector phases = ratios.array() / (ratios.array().abs() + 1e-300);
        ratios.array() /=
            leader.array().abs2() + kFaintInput * leader.squaredNorm() / ratios.size();
        for (const Vector& proposal : {phases, heard.size() > 1 ? ratios : phases})
            if (const double votes = votes_for(proposal, heard, scene); votes > best) {
                best = votes + kSimplerTurn;
                retune = proposal;
            }
    }
    return retune;
}

} // namespace amlss::linear
