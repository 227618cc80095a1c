#include "core/scene/claims.h"

namespace amlss::linear
{

namespace
{
/// An antenna is deaf when it hears this share of what the typical one does, and less than its
/// own noise.
constexpr double kDeafShare = 0.01;

/// What was proven, and the interference that has since brought the kurtosis nearer a Gaussian's.
double proven_now(const Source& source)
{
    const double room = 2 - source.proven_kurtosis;
    if (!source.has_shape || room < kUnknown)
        return source.proven_error;
    const double chance =
        3 * (source.proven_kurtosis - 1) * std::sqrt(source.span / source.history.count());
    const double added = (kurtosis(source.history) - source.proven_kurtosis - chance) / (2 * room);
    return std::min(source.proven_error + std::max(added, 0.0),
                    std::max(2 * source.score.noise_bound, (kurtosis(source.history) - 1) / 2));
}
} // namespace

double raw_power(const Scene& scene, const Combiner& combiner, int i)
{
    const auto w = combiner.weights.col(i);
    return combiner.signal(i) +
           (scene.outside.size() ? std::max(w.dot(scene.outside.lazyProduct(w)).real(), 0.0) : 0);
}

Claim claim_of(const Scene& scene, const Combiner& combiner, int i, bool moving)
{
    const Source& source = scene.sources[i];
    const double share = combiner.signal(i), level = source.quiet ? 1 : source.level;
    double signal = share * share * level;
    double noise = share * (1 - share), leak = share * std::min(source.leak + source.shared, 1.0);
    if (source.leak > source.harmless_leak() && !source.has_structure()) // any mixture is as likely
        leak = share * 2 * kUnknown;
    // One direction of floor shows the noise only if that is still, and alike on the antennas:
    // gains that were fitted to it may have explained a further transmitter away.
    const bool needs_proof = !scene.has_floor || (scene.is_entangled && scene.floor_size() <= 2) ||
                             (has_doubtful_floor(scene) && !source.has_structure()) ||
                             (scene.floor_size() == 1 &&
                              (moving || scene.has_fitted_gains ||
                               (source.is_thin_ring() && source.proven_error < kSharpError / 3)));
    const double proven =
        needs_proof ? std::min(proven_now(source), std::max(0.5, source.noise)) : 0;
    leak = std::max(leak, share * proven - noise);
    const double doubted = std::min(leak / share, 0.999); // of what looks like the signal
    signal *= 1 - doubted;

    const double in_band =
        std::max(noise + leak - share * source.outside_band, noise * source.band_share);
    const double out_of_crop = raw_power(scene, combiner, i) - share;
    Doubt doubt = Doubt::none;
    if (source.quiet)
        doubt = Doubt::quiet;
    else if (source.leak + source.shared > source.harmless_leak() ||
             proven > std::clamp(2 * source.noise, 2 * kSharpError, 0.4))
        doubt = moving ? Doubt::too_fast : Doubt::mixture;
    return {doubt, signal / (noise + leak + out_of_crop), signal / in_band, source.band, source.id};
}

std::vector<int> bad_antennas(const Scene& scene, int num_antennas)
{
    std::vector<int> bad;
    if (scene.gains.size() == 0)
        return bad;
    RealVector snr = RealVector::Zero(num_antennas);
    for (int i = 0; i < scene.size(); ++i)
        if (scene.sources[i].is_sender())
            snr += scene.columns.col(i)
                       .reshaped(num_antennas, Eigen::AutoSize)
                       .rowwise()
                       .squaredNorm() /
                   scene.noise;
    RealVector sorted = snr;
    std::sort(sorted.begin(), sorted.end());
    const double deaf = std::min(kDeafShare * sorted[num_antennas / 2], 1.0);
    for (int antenna = 0; antenna < num_antennas; ++antenna)
        if (scene.gains[antenna] == 0 || snr[antenna] < deaf)
            bad.push_back(antenna);
    return bad;
}

} // namespace amlss::linear
