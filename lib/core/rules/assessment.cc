#include "core/rules/assessment.h"

#include <algorithm>

namespace amlss::rules
{

namespace
{
/// The share of an output that is no constant envelope: exact for PSK and FM, too high for others.
double envelope_impurity(const Eigen::VectorXcf& y, bool real)
{
    const double fourth_moment = y.cwiseAbs2().squaredNorm() / y.size();
    return 1 - std::sqrt(std::clamp(real ? (3 - fourth_moment) / 2 : 2 - fourth_moment, 0.0, 1.0));
}

/// The strongest direction beyond the sources holds the noise; failing that, the weakest does.
double noise_power(const audit::Stretch& recent)
{
    const auto levels = recent.x_levels.asDiagonal();
    linear::Eigenvectors axes(recent.x.cols());
    axes.compute(levels * recent.covariance * levels);
    const int direction = std::clamp<int>(recent.live_antennas() - 1, 0, recent.y.cols());
    return std::max(axes.values()[direction], 0.0);
}

/// The share of a port that the weights' motion makes. `weights` are scaled to its unit power.
double jitter_share(const audit::Stretch& recent, int port, const Vector& weights)
{
    Eigen::VectorXcf change = recent.y.col(port);
    for (int antenna = 0; antenna < weights.size(); ++antenna)
        change -= recent.x.col(antenna) * Sample(weights[antenna] * recent.x_levels[antenna]);
    // Each of the present and the past weights brings half of the difference between them.
    return std::min(1.0, change.squaredNorm() / (2.0 * change.size()));
}
} // namespace

void assess(const audit::Stretch& recent, const SmallMatrix& demixing, bool real,
            audit::Audit& audit, Status& status)
{
    const int ports = recent.y.cols();
    for (int antenna = 0; recent.count() && antenna < recent.x.cols(); ++antenna)
        if (recent.x_levels[antenna] == 0)
            status.bad_antennas.push_back(antenna);

    const std::vector<audit::Finding> findings = audit.examine(recent);
    const double noise = noise_power(recent);
    for (int port = 0; port < ports; ++port) {
        const double level = recent.y_levels[port], leak = findings[port].leak;
        double passed = 1, envelope = 1; // two bounds on the share of error
        if (level > 0) {
            const Vector weights = demixing.row(port).transpose() / level;
            const double jitter = jitter_share(recent, port, weights);
            passed = jitter + noise * weights.squaredNorm();
            envelope = envelope_impurity(recent.y.col(port), real);
            status.model_fit += std::max(0.0, 1 - jitter - leak) / ports;
        }
        report_claim(audit::claim_after(findings[port], std::min(passed, envelope),
                                        std::min(passed + leak, envelope)),
                     port, status);
    }
}

} // namespace amlss::rules
