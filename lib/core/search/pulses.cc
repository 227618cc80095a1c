#include "core/search/pulses.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"

namespace amlss::linear
{

std::optional<Remembered> find_pulses(const Window& window)
{
    const int inputs = window.layout().inputs();
    const double count = window.impulse_sums()(0, 0).real();
    if (inputs < 2 || count < kSurprise ||
        count < kSurprise / 2 * window.count_gaps() * window.noise_span())
        return {};
    // About the mean of the other samples, and in units of their spread.
    Matrix whitening = Matrix::Zero(inputs, inputs), centring(inputs, inputs + 1);
    const Matrix spread = window.moments() - window.mean() * window.mean().adjoint();
    whiten(spread, whitening);
    centring << -whitening.adjoint() * window.mean(), whitening.adjoint();
    Eigenvectors axes(inputs);
    axes.compute(centring * window.impulse_sums() * centring.adjoint() / count);
    const double power = axes.values()[0] - 1;
    if (!(axes.values()[1] < chance_spread(inputs, count) + kNegligible * power))
        return {};
    Source source;
    source.varies = source.established = true;
    source.noise = source.proven_error = 1 / (1 + power);
    source.leak = source.variance = 1 / count;
    source.floor_variance = 1 / (count * power);
    source.heard_for = window.length();
    return Remembered{source, spread * whitening * axes.vectors().col(0) * std::sqrt(power)};
}

} // namespace amlss::linear
