#include "core/audit/audit.h"

#include "core/audit/cumulants.h"
#include "core/audit/directions.h"
#include "core/linear/eigenvectors.h"

#include <algorithm>
#include <optional>

namespace amlss::audit
{

namespace
{
constexpr int kBands = 16;              // a few for each transmitter that has a band of its own
constexpr int kPeriods = 8;             // each is still long against an oversampled symbol
constexpr double kGrossError = 0.03;    // a smaller leak is measured well; a larger may hide more
constexpr double kLeastError = 1e-6;    // float sums resolve no more
constexpr double kChanceDifference = 5; // times its mean: chance does not part two profiles so far
constexpr double kSameDirection = 3e-3; // a squared sine that chance gives: a degree on 4 antennas
constexpr double kLeastReceived = 0.01; // of a port: the antennas predict this much of any waveform
constexpr double kAboveNoise = 20;     // times the weakest direction: noise does not gather so much
constexpr double kFaintWitness = 0.02; // of a port's power: less may be its own source, moving

/// The share of some values' power in each of equal runs.
using Profile = Eigen::Array<double, kBands, 1>;

Profile profile_of(const Eigen::Ref<const Eigen::VectorXcf>& values)
{
    const Profile powers =
        values.reshaped(Eigen::AutoSize, kBands).colwise().squaredNorm().transpose().cast<double>();
    return powers / powers.sum() + kLeastError;
}

/// What tells one Gaussian signal from another: where its power lies in frequency and in time.
struct Occupancy {
    Profile bands = Profile::Constant(1.0 / kBands), times = bands;
    double oversampling = 1; ///< The samples that make an independent one.

    /// Whether they differ by no more than chance, over `count` samples.
    bool resembles(const Occupancy& other, int count) const
    {
        const auto difference = [](const Profile& a, const Profile& b) {
            return ((a - b).square() / (a + b)).sum();
        };
        const double chance = kChanceDifference * kBands / count;
        return difference(bands, other.bands) < chance &&
               difference(times, other.times) < chance * std::max(oversampling, other.oversampling);
    }
};

/// Ports from one direction may be parts of one transmitter, as I and Q are.
bool parallel(const Vector& a, const Vector& b)
{
    return std::norm(a.dot(b)) > (1 - kSameDirection) * a.squaredNorm() * b.squaredNorm();
}

void raise(Finding& finding, double leak, Doubt cause = Doubt::mixture)
{
    if (leak > finding.leak)
        finding = {std::min(leak, 1.0), cause};
}
} // namespace

Eigen::MatrixXcf Audit::spectra_of(const Eigen::MatrixXcf& columns)
{
    Eigen::MatrixXcf spectra(longest_, columns.cols());
    for (int column = 0; column < columns.cols(); ++column) {
        Sample* const end = std::copy_n(columns.col(column).data(), columns.rows(), fft_.time());
        std::fill(end, fft_.time() + longest_, Sample());
        fft_.forward();
        std::copy_n(fft_.bins(), longest_, spectra.col(column).data());
    }
    return spectra;
}

std::vector<Finding> Audit::examine(const Stretch& stretch)
{
    const int ports = stretch.y.cols(), count = stretch.count();
    std::vector<Finding> findings(ports, {1, count ? Doubt::quiet : Doubt::acquiring});
    if (!count || !stretch.live_antennas())
        return findings;

    Eigen::MatrixXcf y = stretch.y;
    const Matrix columns = follow_columns(stretch, y);
    const Eigen::MatrixXcf y_spectra = spectra_of(y);
    const Cells bands(spectra_of(stretch.x), y_spectra, kBands), periods(stretch.x, y, kPeriods);
    linear::Eigenvectors axes(stretch.x.cols());
    axes.compute(stretch.covariance);
    const double weakest = axes.values()[stretch.live_antennas() - 1];

    const Remainder remainder = remainder_beside(stretch, columns);
    std::optional<Waveform> unheard;
    if (remainder.power > 0)
        unheard.emplace(remainder.waveform);

    struct Heard {
        int port;
        Waveform waveform;
        Occupancy occupancy;
    };
    std::vector<Heard> heard;
    for (int port = 0; port < ports; ++port) {
        if (stretch.y_levels[port] == 0)
            continue;
        Heard own{port,
                  Waveform(y.col(port)),
                  {profile_of(y_spectra.col(port)), profile_of(y.col(port)),
                   std::max(concentration(y_spectra.col(port)), 1.0)}};
        const Vector column = columns.col(port);
        const double power = column.squaredNorm();
        Finding& finding = findings[port] = {};
        raise(finding, bands.foreign_share(port, column, double(longest_) / count));
        raise(finding, periods.foreign_share(port, column, own.occupancy.oversampling),
              Doubt::too_fast);
        if (unheard)
            raise(finding, own.waveform.leak_with(*unheard) * remainder.power /
                               (remainder.power + kFaintWitness * power));
        // Nothing tells Gaussian signals of one occupancy from their mixtures, or from noise.
        const bool gaussian = own.waveform.gaussian();
        if (gaussian && power < kAboveNoise * weakest && own.occupancy.resembles({}, count))
            raise(finding, 1);
        if (received_share(stretch, column) < kLeastReceived)
            raise(finding, 1);
        for (const Heard& other : heard) {
            const bool twins =
                (gaussian && other.waveform.gaussian() &&
                 own.occupancy.resembles(other.occupancy, count)) ||
                (stretch.live_antennas() > 1 && parallel(column, columns.col(other.port)));
            const double leak = twins ? 1 : own.waveform.leak_with(other.waveform);
            raise(finding, leak);
            raise(findings[other.port], leak);
        }
        heard.push_back(std::move(own));
    }
    return findings;
}

bool refutes(double shown, double expected)
{
    // Errors of some share make two estimates depend on each other by about its square.
    return shown > std::max(kGrossError, expected * expected);
}

Claim claim_after(const Finding& finding, double expected, double error)
{
    const double worst = std::clamp(std::max(error, finding.leak), kLeastError, 1 - kLeastError);
    return {refutes(finding.leak, expected) || finding.leak == 1 ? finding.cause : Doubt::none,
            1 / worst - 1};
}

} // namespace amlss::audit
