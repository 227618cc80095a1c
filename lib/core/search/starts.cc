#include "core/search/starts.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/search/dependence.h"
#include "core/search/rotation.h"

namespace amlss::linear
{

namespace
{
/// Radios keep a mirror image at least 20 dB down.
constexpr double kImageRejection = 100;

/// The signal's amplitude along each axis. A weak one may seem to have less than the noise.
RealVector signal_amplitudes(const Subspace& subspace, int rank, double noise)
{
    return (subspace.powers.head(rank).array() - noise).max(noise / 32).sqrt();
}

/// Turned together with its mirror image, a source would split into its I and its Q.
std::vector<bool> find_images(const Window& window, const Matrix& weights, const RealVector& powers,
                              kernels::Planes& y)
{
    std::vector<bool> is_image(powers.size());
    if (window.layout().real || powers.maxCoeff() < kImageRejection * powers.minCoeff())
        return is_image;
    window.project(weights, y);
    for (int weak = 0; weak < powers.size(); ++weak) {
        double share = 0;
        for (int strong = 0; strong < powers.size(); ++strong)
            if (powers[strong] > kImageRejection * powers[weak])
                share += mirrored_share(y[weak], y[strong], window) - 1 / window.count();
        is_image[weak] = share > 0.5;
    }
    return is_image;
}
} // namespace

void add_remembered(const Subspace& subspace, int rank, const std::vector<Remembered>& known,
                    Scene& scene)
{
    const auto signals = subspace.axes.leftCols(rank);
    const RealVector amplitudes = signal_amplitudes(subspace, rank, scene.noise);
    Matrix taken(rank, 0); // orthonormal, among the whitened signals
    for (const auto& [source, raw_column] : known) {
        if ((raw_column.array() == 0.0 && subspace.gains.array() > 0).any()) // that input was faulty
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
        if (source.role == Source::Role::faint || (source.is_copy() && subspace.count > kSamplesForSpectra))
            scene.sources.back().role = Source::Role::sender;
    }
}

void add_fresh(const Window& window, const Subspace& subspace, int rank, kernels::Planes& scratch,
               Scene& scene)
{
    if (scene.size() == rank)
        return;
    const RealVector amplitudes = signal_amplitudes(subspace, rank, scene.noise);
    const Matrix colouring = subspace.axes.leftCols(rank) * amplitudes.asDiagonal();
    const Matrix white = amplitudes.cwiseInverse().asDiagonal() * subspace.axes.leftCols(rank).adjoint() * scene.columns;
    const Matrix rest = scene.size() ? orthogonal_complement(white) : Matrix::Identity(rank, rank);
    const Matrix whitening = subspace.whitening(0, rank);
    const std::vector<bool> is_image = find_images(window, whitening * rest,
                    (colouring * rest).colwise().squaredNorm().transpose(), scratch);

    std::vector<int> turned;
    for (int k = 0; k < rest.cols(); ++k) {
        Source image;
        image.role = Source::Role::copy;
        if (is_image[k])
            scene.add(image, colouring * rest.col(k));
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
