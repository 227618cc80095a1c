#include "core/runtime/likeness.h"

namespace amlss::linear
{

RealVector likeness(const Scene& scene, const Combiner& combiner, const Layout& layout,
                    const Vector& column)
{
    RealVector best = RealVector::Zero(scene.size());
    // With taps, an output may have its source a few samples early or late.
    for (int shift = -layout.taps / 2; shift <= layout.taps / 2; ++shift) {
        const int moved = std::abs(shift) * layout.antennas, kept = layout.inputs() - moved;
        Vector seen = Vector::Zero(layout.inputs());
        seen.segment(shift > 0 ? moved : 0, kept) = column.segment(shift > 0 ? 0 : moved, kept);
        seen = seen.cwiseProduct(scene.gains);
        const RealVector reached = (combiner.weights.adjoint() * seen).cwiseAbs2();
        const RealVector aligned = (scene.columns.colwise().normalized().adjoint() * seen).cwiseAbs2();
        const double inside = (combiner.basis.adjoint() * seen).squaredNorm();
        const RealVector alike = (reached * inside / (reached.sum() + 1e-300)).cwiseMax(
            // Between close columns, a small error reaches far.
            aligned.cwiseProduct(reached) / (reached.maxCoeff() + 1e-300));
        best = best.cwiseMax(alike / (seen.squaredNorm() + 1e-300));
    }
    return best;
}

Vector find_retune(const Scene& scene, const Combiner& combiner, const Layout& layout,
                   const std::vector<Vector>& heard, bool tagged)
{
    if (heard.size() < (tagged ? 1 : 2) || scene.size() == 0)
        return {};
    const auto misfit = [&](const Vector& factors) {
        double total = 0;
        for (const Vector& column : heard)
            total += 1 - likeness(scene, combiner, layout, column.cwiseProduct(factors)).maxCoeff();
        return total / heard.size();
    };
    // Each pairing of the strongest old column with a new one proposes factors.
    const Vector& leader = *std::max_element(heard.begin(), heard.end(), [](auto& a, auto& b) {
        return a.squaredNorm() < b.squaredNorm();
    });
    double least = misfit(Vector::Ones(leader.size()));
    if (!tagged)
        least = std::min(least / 4, kSharpError);
    Vector best;
    for (int i = 0; i < scene.size(); ++i) {
        Vector ratios = scene.raw_column(i).cwiseProduct(leader.conjugate());
        ratios *= std::polar(1.0, -std::arg(ratios.sum())); // the common phase cannot be known
        const Vector phases = ratios.array() / (ratios.array().abs() + 1e-300);
        ratios.array() /= leader.array().abs2() + kNegligible * leader.squaredNorm() / ratios.size();
        for (const Vector& factors : {phases, ratios})
            if (const double left = misfit(factors); left < least) {
                least = left / 2; // a later proposal must be clearly better
                best = factors;
            }
    }
    return best;
}

} // namespace amlss::linear
