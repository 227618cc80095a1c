#include "core/align/repeats.h"

#include "core/numerics/eigenvectors.h"

namespace amlss::alignment
{

namespace
{
constexpr float kRepeating = 0.06f; // an OFDM prefix gives up to 0.04, and the longest loop 0.18
} // namespace

std::vector<bool> leaves_repeats(Spectra& spectra, const std::vector<int>& antennas,
                                 const RealVector& lags)
{
    const int count = antennas.size();
    std::vector<bool> leaves(count);
    auto aligned = spectra.workspace().leftCols(count);
    auto rest = spectra.workspace().col(count);
    // The weighting would raise a line's skirts to its own level.
    const auto unweighted = [&](int k, auto spectrum) {
        spectra.advanced(antennas[k], lags[k], spectrum.data());
        spectrum.array() *= spectra.unweighting();
        spectrum.normalize();
    };
    unweighted(0, rest);
    if (spectra.far_correlation(rest.data()) < kRepeating)
        return leaves;
    for (int k = 0; k < count; ++k)
        unweighted(k, aligned.col(k));
    Matrix gram = aligned.adjoint().lazyProduct(aligned).cast<Complex>();
    gram.diagonal().array() += 1e-4; // a simulation may have no noise
    const Matrix inverse = linear::solve_positive(gram, Matrix::Identity(count, count));
    for (int k = 0; k < count; ++k) {
        const Eigen::VectorXcf weights = (inverse.col(k) / inverse(k, k)).cast<Sample>();
        rest.noalias() = aligned * weights;
        leaves[k] = rest.squaredNorm() > 1e-3f && spectra.far_correlation(rest.data()) > kRepeating;
    }
    return leaves;
}

} // namespace amlss::alignment
