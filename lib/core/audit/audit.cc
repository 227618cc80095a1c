#include "core/audit/audit.h"

#include "core/audit/cumulants.h"
#include "core/audit/directions.h"
#include "core/numerics/eigenvectors.h"

#include <algorithm>

namespace amlss::audit
{

namespace
{
constexpr int kBands = 16;           // a few for each transmitter that has a band of its own
constexpr int kPeriods = 8;          // each is still long against an oversampled symbol
constexpr double kGrossError = 0.03; // a smaller leak is measured well; a larger may hide more
constexpr double kMostlyDrift =
    0.3; // of a leak: the periods show this much of one that motion makes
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

/// A port that carries something.
struct Port {
    int index;
    Vector column;
    Waveform waveform;
    Occupancy occupancy;
    double drift;        ///< The leak that shows from period to period.
    double leak = drift; ///< The largest that anything shows.

    void raise(double shown) { leak = std::max(leak, std::min(shown, 1.0)); }
};

double leak_between(const Port& a, const Port& b, const Stretch& stretch)
{
    // Nothing tells Gaussian signals of one occupancy from their mixtures.
    const bool twins = a.waveform.gaussian() && b.waveform.gaussian() &&
                       a.occupancy.resembles(b.occupancy, stretch.count());
    const bool halves = stretch.live_antennas() > 1 && parallel(a.column, b.column);
    return twins || halves ? 1 : a.waveform.leak_with(b.waveform);
}

/// Whether a port could be noise, or the method's own making. `weakest` is the power of the
/// antennas' weakest direction.
bool could_be_empty(const Port& port, const Stretch& stretch, double weakest)
{
    return received_share(stretch, port.column) < kLeastReceived ||
           (port.waveform.gaussian() && port.column.squaredNorm() < kAboveNoise * weakest &&
            port.occupancy.resembles({}, stretch.count()));
}

/// Checks the ports against a transmitter that has none.
void check_remainder(const Remainder& remainder, std::vector<Port>& ports)
{
    if (remainder.power == 0)
        return;
    const Waveform unheard(remainder.waveform);
    for (Port& port : ports)
        port.raise(port.waveform.leak_with(unheard) * remainder.power /
                   (remainder.power + kFaintWitness * port.column.squaredNorm()));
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
    const int count = stretch.count();
    std::vector<Finding> findings(stretch.y.cols(), {1, count ? Doubt::quiet : Doubt::acquiring});
    if (!count || !stretch.live_antennas())
        return findings;

    Eigen::MatrixXcf y = stretch.y;
    const Matrix columns = follow_columns(stretch, y);
    const Eigen::MatrixXcf y_spectra = spectra_of(y);
    const Cells bands(spectra_of(stretch.x), y_spectra, kBands), periods(stretch.x, y, kPeriods);
    linear::Eigenvectors axes(stretch.x.cols());
    axes.compute(stretch.covariance);
    const double weakest = axes.values()[stretch.live_antennas() - 1];

    std::vector<Port> ports;
    for (int index = 0; index < y.cols(); ++index) {
        if (stretch.y_levels[index] == 0)
            continue;
        const Vector column = columns.col(index);
        const double oversampling = std::max(concentration(y_spectra.col(index)), 1.0);
        Port port{index,
                  column,
                  Waveform(y.col(index)),
                  {profile_of(y_spectra.col(index)), profile_of(y.col(index)), oversampling},
                  std::clamp(periods.foreign_share(index, column, oversampling), 0.0, 1.0)};
        port.raise(bands.foreign_share(index, column, double(longest_) / count));
        port.raise(could_be_empty(port, stretch, weakest));
        for (Port& other : ports) {
            const double leak = leak_between(port, other, stretch);
            port.raise(leak);
            other.raise(leak);
        }
        ports.push_back(std::move(port));
    }
    check_remainder(remainder_beside(stretch, columns), ports);
    for (const Port& port : ports)
        findings[port.index] = {port.leak, port.drift > kMostlyDrift * port.leak ? Doubt::too_fast
                                                                                 : Doubt::mixture};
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
