#include "core/search/starts.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/search/dependence.h"
#include "core/search/rotation.h"

namespace amlss::linear
{

namespace
{
/// The trail of a moving source is at least this much weaker than it, and a radio's mirror image
/// of it weaker by the square of this.
constexpr double kShadowRatio = 10;

/// The signal's amplitude along each axis. A weak one may seem to have less than the noise.
RealVector signal_amplitudes(const Subspace& subspace, double noise)
{
    return (subspace.powers.head(subspace.rank).array() - noise).max(noise / 32).sqrt();
}

/// The roles of white outputs of these powers. Turned together with its mirror image, a source
/// would split into its I and its Q, and with its trail, into its early and its late part.
std::vector<Source::Role> find_shadows(const Window& window, const Matrix& weights,
                                       const RealVector& powers, double noise, kernels::Planes& y)
{
    std::vector<Source::Role> roles(powers.size(), Source::Role::sender);
    if (powers.maxCoeff() < kShadowRatio * powers.minCoeff())
        return roles;
    window.project(weights, y);
    Cells parts;
    parts.cut(
        y, powers.size(), window.padded(),
        kernels::Planes::padded(window.length() / (window.length() > 8 * kShortestWindow ? 8 : 4)));
    const double count = window.count() / span_of(y[0], window.padded());
    for (int weak = 0; weak < powers.size(); ++weak) {
        double mirrored = 0, trailing = 0, parameters = 0;
        for (int strong = 0; strong < powers.size(); ++strong) {
            if (powers[strong] < kShadowRatio * powers[weak])
                continue;
            if (!window.layout().real &&
                powers[strong] > kShadowRatio * kShadowRatio * powers[weak])
                mirrored += mirrored_share(y[weak], y[strong], window) - 1 / window.count();
            for (int k = 0; k < parts.size(); ++k)
                trailing +=
                    std::norm(parts.moments(k)(weak, strong)) /
                    ((parts.power(k, strong) + kUnknown * parts.count(k)) * window.count()) *
                    (1 + kUnknown);
            parameters += parts.size() - 1;
        }
        const double chance = std::min(parameters / count, 1.0),
                     above_noise = powers[weak] / (powers[weak] + noise);
        if (mirrored > 0.5)
            roles[weak] = Source::Role::image;
        else if (count > kFewestIndependent / 2 &&
                 trailing > chance + (1 - chance) * std::max(above_noise / 2,
                                                             std::sqrt(kSurprise * chance / count)))
            roles[weak] = Source::Role::trail;
    }
    return roles;
}
} // namespace

void add_remembered(const Subspace& subspace, const std::vector<Remembered>& known, Scene& scene)
{
    const int rank = subspace.rank;
    const auto signals = subspace.axes.leftCols(rank);
    const RealVector amplitudes = signal_amplitudes(subspace, scene.noise);
    Matrix taken(rank, 0); // orthonormal, among the whitened signals
    for (const auto& [source, raw_column] : known) {
        if ((raw_column.array() == 0.0 && subspace.gains.array() > 0)
                .any()) // that input was faulty
            continue;
        if (source.is_image()) // it is found anew among the fresh columns
            continue;
        const Vector column = subspace.gains.cwiseProduct(raw_column);
        const Vector inside = signals.adjoint() * column;
        const Vector white = inside.cwiseQuotient(amplitudes);
        // At the most power that the window allows it, the floor must not show it.
        const double level = 1 / white.squaredNorm();
        const double beyond = level * (column.squaredNorm() - inside.squaredNorm());
        const double allowed = scene.noise * chance_gain(subspace.live() - rank) / subspace.count +
                               source.harmless_leak() * level * column.squaredNorm();
        const Vector fresh = (white - taken * (taken.adjoint() * white)) * std::sqrt(level);
        if (!(beyond < allowed && fresh.squaredNorm() > kUnknown) || scene.size() == rank)
            continue;
        taken.conservativeResize(Eigen::NoChange, taken.cols() + 1);
        taken.rightCols(1) = fresh.normalized();
        const bool is_held = source.established && source.is_sender();
        scene.add(source, std::sqrt(level) * (is_held ? column : signals * inside));
        scene.sources.back().held = is_held;
        if (source.role == Source::Role::faint ||
            (source.is_copy() && subspace.count > kSamplesForSpectra))
            scene.sources.back().role = Source::Role::sender;
    }
}

void add_fresh(const Window& window, const Subspace& subspace, kernels::Planes& scratch,
               Scene& scene)
{
    const int rank = subspace.rank;
    if (scene.size() == rank)
        return;
    const RealVector amplitudes = signal_amplitudes(subspace, scene.noise);
    const Matrix colouring = subspace.axes.leftCols(rank) * amplitudes.asDiagonal();
    const Matrix white = amplitudes.cwiseInverse().asDiagonal() *
                         subspace.axes.leftCols(rank).adjoint() * scene.columns;
    const Matrix rest = scene.size() ? orthogonal_complement(white) : Matrix::Identity(rank, rank);
    const Matrix whitening = subspace.whitening(0, rank);
    Matrix all(rank, rank);
    all << white.colwise().normalized(), rest;
    const auto roles =
        find_shadows(window, whitening * all, (colouring * all).colwise().squaredNorm().transpose(),
                     scene.noise, scratch);

    std::vector<int> turned;
    for (int k = 0; k < rest.cols(); ++k) {
        Source shadow;
        shadow.role = roles[white.cols() + k];
        if (shadow.is_copy())
            scene.add(shadow, colouring * rest.col(k));
        else
            turned.push_back(k);
    }
    Matrix weights = whitening * rest(Eigen::seqN(0, rank), turned);
    rotate_to_independence(window, weights, scratch);
    const Matrix directions = whitening.adjoint() * window.moments() * weights;
    for (int k = 0; k < directions.cols(); ++k)
        scene.add({}, colouring * directions.col(k));
}

} // namespace amlss::linear
