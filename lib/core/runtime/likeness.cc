#include "core/runtime/likeness.h"

#include "core/numerics/eigenvectors.h"

namespace amlss::linear
{

RealVector likeness(const Scene& scene, const Combiner& combiner, const Vector& column)
{
    const Vector seen = column.cwiseProduct(scene.gains);
    const RealVector reached = combiner.weights.adjoint().lazyProduct(seen).cwiseAbs2();
    const RealVector aligned = scene.columns.adjoint().lazyProduct(seen).cwiseAbs2().cwiseQuotient(
        scene.columns.colwise().squaredNorm().transpose());
    const double inside = combiner.basis.adjoint().lazyProduct(seen).squaredNorm();
    // Between close columns a small error reaches far, so the angle counts too.
    return (reached * inside / (reached.sum() + 1e-300))
               .cwiseMax(aligned.cwiseProduct(reached) / (reached.maxCoeff() + 1e-300)) /
           (seen.squaredNorm() + 1e-300);
}

Vector find_retune(const Scene& scene, const Combiner& combiner, const std::vector<Vector>& heard,
                   bool tagged)
{
    if (std::min<size_t>(heard.size(), scene.size()) < (tagged ? 1 : 2))
        return {};
    const auto misfit = [&](const Vector& factors) {
        double total = 0;
        for (const Vector& column : heard)
            total += 1 - likeness(scene, combiner, column.cwiseProduct(factors)).maxCoeff();
        return total / heard.size();
    };
    // Each pairing of the strongest old column with a new one proposes factors.
    const Vector& leader = *std::max_element(heard.begin(), heard.end(), [](auto& a, auto& b) {
        return a.squaredNorm() < b.squaredNorm();
    });
    double least = misfit(Vector::Ones(leader.size()));
    least = std::min(least / (tagged ? 1 : 4), kSharpError);
    Vector best;
    for (int i = 0; i < scene.size(); ++i) {
        Vector ratios = scene.raw_column(i).cwiseProduct(leader.conjugate());
        ratios *= std::polar(1.0, -std::arg(ratios.sum())); // the common phase cannot be known
        const Vector phases = ratios.array() / (ratios.array().abs() + 1e-300);
        ratios.array() /=
            leader.array().abs2() + kNegligible * leader.squaredNorm() / ratios.size();
        for (const Vector& factors : {phases, ratios})
            if (const double left = misfit(factors); left < least) {
                least = left / 2; // a later proposal must be clearly better
                best = factors;
            }
    }
    return best;
}

void complete(Vector& column, const Scene& scene)
{
    const RealVector known = (column.array() != 0.0).cast<double>();
    if (scene.size() == 0 || (known.array() > 0 || scene.gains.array() == 0).all())
        return;
    const Matrix seen = known.asDiagonal() * scene.columns;
    Matrix gram = seen.adjoint() * seen;
    gram.diagonal().array() += scene.noise;
    const Vector whole =
        scene.columns * solve_positive(gram, seen.adjoint() * scene.gains.cwiseProduct(column));
    column = (known.array() > 0 || scene.gains.array() == 0)
                 .select(column, whole.array() / scene.gains.array());
}

Vector column_heard_by(const Vector& weights, const Scene& scene)
{
    const auto raw = [&](const Vector& entries) -> Vector {
        return (scene.gains.array() > 0).select(entries.array() / scene.gains.array(), 0);
    };
    const Vector beam = raw(weights);
    return raw(scene.columns * (scene.columns.adjoint() * beam) + scene.noise * beam);
}

} // namespace amlss::linear
