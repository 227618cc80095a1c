#include "core/linear/recall.h"

namespace amlss::linear
{

namespace
{
/// Standard deviations by which a power must exceed the noise, or differ from the old one.
constexpr double kSigmas = 4;

/// The noise may differ by this factor before that takes a step in every source's gain too.
constexpr double kSameNoise = 2;

/// Two columns that share more of their signal are mimicking a third.
constexpr double kMostCorrelation = 0.5;

/// The error, as a share of the noise, allowed for drift during the pause.
constexpr double kStaleness = 0.02;

/// A power that has changed by less than this is as good as the old one, which is more exact.
constexpr double kSamePower = 0.1;

/// The least-squares signals of some columns.
struct Fit {
    Fit(const Matrix& covariance, const Matrix& columns)
    {
        Matrix gram = columns.adjoint() * columns;
        gram.diagonal() *= 1 + 1e-12;
        inverse_gram = solve_positive(gram, Matrix::Identity(gram.rows(), gram.cols()));
        const Matrix projected = columns.adjoint() * covariance * columns;
        signals = inverse_gram * projected * inverse_gram;
        residual = (covariance.trace() - (inverse_gram * projected).trace()).real();
    }

    Matrix inverse_gram, signals;
    double residual;
};

Matrix scaled_columns(const Sources& sources, const RealVector& gains)
{
    Matrix columns(gains.size(), sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
        columns.col(i) = sources[i].column.cwiseProduct(gains);
    return columns;
}
} // namespace

bool recall(const Window& window, const Roster& roster, double level, Structure& structure,
            Scene& scene)
{
    Subspace& subspace = scene.subspace;
    const RealVector gains = subspace.gains();
    Sources sources;
    for (const Roster::Member& member : roster.members()) {
        if (!member.settled || int(sources.size()) == subspace.live())
            continue;
        if (member.settled->locked())
            sources.push_back(*member.settled);
        else if (member.was_present) // it would pass for noise
            return false;
    }
    if (sources.empty() || subspace.faults_differ(window.moments()))
        return false;

    const int rows = window.layout().rows();
    const Vector dc = subspace.has_dc() ? Vector(subspace.moments().col(0)) : Vector::Unit(rows, 0);
    Matrix centring = Matrix::Identity(rows, rows);
    centring.col(0) -= dc;
    centring = gains.asDiagonal() * centring;
    const Matrix covariance = centring * window.moments() * centring.adjoint();
    const double count = window.count() / window.noise_colour(), old_level = level;

    Fit fit(covariance, scaled_columns(sources, gains));
    if (const int spare = subspace.live() - sources.size())
        level = fit.residual / spare;
    const bool stepped = level > kSameNoise * old_level || level < old_level / kSameNoise;
    level = stepped ? level : old_level;
    const double gain = level / old_level;

    while (!sources.empty()) {
        Eigen::Index faintest;
        if (fit.signals.diagonal()
                .real()
                .cwiseQuotient(fit.inverse_gram.diagonal().real())
                .minCoeff(&faintest) > level * (1 + kSigmas / std::sqrt(count)))
            break;
        sources.erase(sources.begin() + faintest);
        if (!sources.empty())
            fit = Fit(covariance, scaled_columns(sources, gains));
    }
    if (stepped && sources.empty())
        return false;

    Matrix moments = dc * dc.adjoint();
    for (int row = 1; row < rows; ++row)
        moments(row, row) += gains[row] > 0 ? level / (gains[row] * gains[row]) : 0;
    for (int i = 0; i < int(sources.size()); ++i) {
        Source& source = sources[i];
        const Matrix signals = fit.signals - level * fit.inverse_gram;
        const double power = signals(i, i).real();
        for (int j = 0; j < i; ++j)
            if (std::norm(signals(i, j)) > kMostCorrelation * power * signals(j, j).real())
                return false;
        const double spread = std::sqrt((kurtosis(source.history) - 1) * 4 * source.colour / count);
        const double allowed = kSigmas * spread + kSamePower;
        if (stepped && std::abs(std::log(power / gain)) > allowed + std::log(kSameNoise))
            return false;
        if (stepped || std::abs(std::log(power)) > allowed)
            source.column *= std::sqrt(power);
        moments += source.column * source.column.adjoint();
    }
    subspace.set_rank(sources.size());
    subspace.update(moments, kRecalledCount / window.noise_colour());
    for (Source& source : sources) {
        const Vector v = (subspace.whitening().adjoint() * source.column).normalized();
        source.weights = source.free_weights = subspace.whitening() * v;
        source.variance += kStaleness * source.noise / subspace.live();
        source.quiet = false;
    }
    scene.sources = std::move(sources);
    structure.impose(subspace, scene.sources);
    return true;
}

} // namespace amlss::linear
