#include "core/search/carriers.h"

#include "core/numerics/chance.h"

namespace amlss::linear
{

bool is_known_carrier(const Vector& mean, const Prior& prior)
{
    return prior.scene && prior.scene->dc.size() == 0 && mean.size() > 1 &&
           std::any_of(prior.sources.begin(), prior.sources.end(), [&](const Remembered& known) {
               return known.source.established && known.source.span > kShortestWindow / 2 &&
                      alignment(known.column, mean) > 1 - kSameColumn / 2;
           });
}

bool is_carriers(const Vector& mean, Scene scene, Window& window, Meter& meter)
{
    if (window.layout().real || scene.size() == 0)
        return false;
    Combiner combiner;
    combiner.aim(scene);
    const Vector offset = scene.gains.cwiseProduct(mean),
                 shares = combiner.weights.adjoint() * offset;
    const double beyond = offset.squaredNorm() - (combiner.basis.adjoint() * offset).squaredNorm();
    const double count = window.count() / scene.noise_span;
    if (beyond * count > scene.noise * chance_gain(scene.floor_size()) * (1 + shares.squaredNorm()))
        return false;
    window.subtract(-mean);
    meter.listen(window, scene, combiner);
    window.subtract(mean);
    for (int i = 0; i < scene.size(); ++i) {
        const RadialSums& sums = meter.radial_sums(i);
        const double share = std::norm(shares[i]) / meter.power(i);
        const double noise = combiner.signal(i) * scene.sources[i].noise / meter.power(i);
        const bool is_owned = 1 - sums.on_line / sums.energy() < (1 - share) / 2 ||
                              kurtosis(sums) - 1 < share * (1 - share + noise);
        if (scene.sources[i].is_sender() && !is_owned &&
            share * window.count() > chance_gain(1) * scene.sources[i].span)
            return false;
    }
    return true;
}

} // namespace amlss::linear
