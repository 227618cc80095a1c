#include "core/align/lag_fit.h"

#include "core/align/spectrum_kernels.h"

#include <Eigen/Cholesky>

#include <algorithm>

namespace amlss::alignment
{

namespace
{
constexpr int kCellsPerBand = 8;      // a lag's error of 0.1 then spreads a cell by under -50 dB
constexpr double kLoading = 1e-6;     // of each antenna's power: above a float's rounding
constexpr double kCapOverNoise = 4;   // leaves the noise most of its weight, and a source little
constexpr double kWidestBand = 2;     // times the median spread; one source's bands differ less
constexpr double kRoomyNoise = 4;     // three sources on four antennas raise the mean threefold
constexpr int kMostSteps = 12;        // a good start needs about three
constexpr int kMostFailures = 5;      // in a row: by then the step is a sixteenth of the longest
constexpr double kDampingGrowth = 4;  // after each failure
constexpr double kSettledGain = 0.05; // nats; far below what chance gives
constexpr double kLongestTurn = 0.5;  // radians across a band's spread, in one step

Matrix inverse_of(const Eigen::LLT<Matrix>& factors)
{
    return factors.solve(Matrix::Identity(factors.rows(), factors.rows()));
}

/// The Newton step of all lags but the first, or nothing where the curvature is not convex.
RealVector newton_step(const Eigen::MatrixXd& curvature, const RealVector& gradient, double damping)
{
    const int free = gradient.size() - 1;
    Matrix damped = curvature.bottomRightCorner(free, free).cast<Complex>();
    damped.diagonal().array() += damping;
    const Eigen::LLT<Matrix> factors(damped);
    if (factors.info() != Eigen::Success)
        return {};
    RealVector step = RealVector::Zero(free + 1);
    step.tail(free) = -inverse_of(factors).real().lazyProduct(gradient.tail(free));
    return step.allFinite() ? step : RealVector();
}
} // namespace

template <typename Value>
double LagFit::median(Value&& of_band) const
{
    std::array<double, kBands> values;
    std::transform(bands_.begin(), bands_.end(), values.begin(), of_band);
    std::sort(values.begin(), values.end());
    return values[kBands / 2];
}

LagFit::LagFit(Spectra& spectra, const std::vector<int>& antennas, const RealVector& lags)
    : centre_(lags)
{
    divide(spectra, antennas);
    // A band that spans the gap between two sources has false minima.
    const double widest = kWidestBand * median([](const Band& band) { return band.spread; });
    for (Band& band : bands_)
        if (band.spread > widest)
            band.samples *= std::pow(widest / band.spread, 4);
}

/// Cells get equal shares of the squared weight, so that even a narrow signal spans most bands.
void LagFit::divide(Spectra& spectra, const std::vector<int>& antennas)
{
    const int count = antennas.size(), size = spectra.size();
    Eigen::MatrixXcf& bins = spectra.workspace();
    Eigen::ArrayXf weight = Eigen::ArrayXf::Zero(size);
    for (int k = 0; k < count; ++k) {
        Sample* const spectrum = bins.col(k).data();
        spectra.advanced(antennas[k], centre_[k], spectrum);
        add_power(spectrum, 1, weight.data(), size);
        weigh(spectrum, 0, spectra.unweighting().data(), size);
    }
    const Eigen::ArrayXf squared = weight.square(), power = weight * spectra.unweighting().square();
    const auto samples_in = [&](int first, int end) {
        const double sum = weight.segment(first, end - first).sum();
        const double squares = squared.segment(first, end - first).sum();
        return squares > 0 ? spectra.independence() * sum * sum / squares : 0;
    };
    const auto add_cell = [&](int first, int end) {
        double sum = 0, moment = 0;
        for (int bin = first; bin < end; ++bin) {
            sum += power[bin];
            moment += double(power[bin]) * bin;
        }
        if (sum == 0)
            return;
        cells_.push_back({Matrix::Zero(count, count), spectra.frequency(moment / sum), sum});
        covariance(&bins(first, 0), count, size, end - first, cells_.back().covariance.data());
    };
    constexpr int kCells = kBands * kCellsPerBand;
    const double share = squared.sum() / kCells;
    double passed = 0;
    for (int band = 0, bin = 0; band < kBands; ++band) {
        const int first_bin = bin, first_cell = cells_.size();
        for (int cell = band * kCellsPerBand + 1; cell <= (band + 1) * kCellsPerBand; ++cell) {
            const int first = bin;
            for (; bin < size && (passed < cell * share || cell == kCells); ++bin)
                passed += squared[bin];
            add_cell(first, bin);
        }
        bands_.push_back(
            band_of(first_cell, cells_.size(), bin - first_bin, samples_in(first_bin, bin)));
    }
    whole_ = band_of(0, cells_.size(), size, samples_in(0, size));
}

void LagFit::adopt_scale(const LagFit& other)
{
    const auto adopt = [](Band& own, const Band& model) {
        own.samples = model.samples;
        own.cap = model.cap;
    };
    for (int band = 0; band < kBands; ++band)
        adopt(bands_[band], other.bands_[band]);
    adopt(whole_, other.whole_);
}

bool LagFit::whole_band_has_room() const
{
    const auto density = [](const Band& band) { return band.cap / std::max(band.bins, 1); };
    return density(whole_) < kRoomyNoise * median(density);
}

double LagFit::coherence_time() const
{
    const double width =
        kBands * std::sqrt(12.0) * median([](const Band& band) { return band.spread; });
    return 2 * M_PI / width;
}

LagFit::Band LagFit::band_of(size_t first, size_t end, int bins, double samples) const
{
    double power = std::numeric_limits<double>::min(), linear = 0, square = 0;
    for (size_t index = first; index < end; ++index) {
        const Cell& cell = cells_[index];
        power += cell.power;
        linear += cell.power * cell.frequency;
        square += cell.power * cell.frequency * cell.frequency;
    }
    const double mean = linear / power;
    Band band{first, end, bins, samples, mean, std::sqrt(std::abs(square / power - mean * mean))};
    const Eigen::LLT<Matrix> factors(moments(band, centre_, false).covariance);
    const double noise = centre_.size() / inverse_of(factors).trace().real(); // a harmonic mean
    band.cap = kCapOverNoise * noise;
    return band;
}

std::vector<LagFit::Band> LagFit::bands_in(Parts parts) const
{
    if (parts != Parts::pairs)
        return parts == Parts::bands ? bands_ : std::vector{whole_};
    std::vector<Band> pairs(bands_.begin(), bands_.end() - 1);
    for (size_t k = 0; k < pairs.size(); ++k) {
        pairs[k].end = bands_[k + 1].end;
        pairs[k].cap += bands_[k + 1].cap;
        pairs[k].samples = (pairs[k].samples + bands_[k + 1].samples) / 2; // a band is in two pairs
    }
    return pairs;
}

LagFit::Moments LagFit::moments(const Band& band, const RealVector& lags, bool with_slope) const
{
    const int count = lags.size();
    const int slope_size = with_slope ? count : 0;
    Moments sums{Matrix::Zero(count, count), Matrix::Zero(slope_size, slope_size),
                 Matrix::Zero(slope_size, slope_size)};
    std::array<Complex, kMaxAntennas> turns;
    for (size_t index = band.first; index < band.end; ++index) {
        const Cell& cell = cells_[index];
        const double frequency = cell.frequency - band.frequency;
        for (int k = 0; k < count; ++k)
            turns[k] = std::polar(1.f, float(frequency * (lags[k] - centre_[k])));
        for (int j = 0; j < count; ++j)
            for (int i = j; i < count; ++i) {
                const Complex turned = turns[i] * std::conj(turns[j]) * cell.covariance(i, j);
                sums.covariance(i, j) += turned;
                if (with_slope) {
                    sums.linear(i, j) += frequency * turned;
                    sums.square(i, j) += frequency * frequency * turned;
                }
            }
    }
    for (Matrix* lower : {&sums.linear, &sums.square})
        lower->triangularView<Eigen::StrictlyUpper>() = lower->adjoint();
    auto diagonal = sums.covariance.diagonal().array();
    diagonal = (1 + kLoading) * diagonal + double(std::numeric_limits<float>::min());
    return sums;
}

RealVector LagFit::costs(const RealVector& lags, Parts parts) const
{
    return evaluate(lags, parts, nullptr);
}

RealVector LagFit::evaluate(const RealVector& lags, Parts parts, Slope* slope) const
{
    const int count = lags.size();
    const std::vector<Band> bands = bands_in(parts);
    RealVector costs = RealVector::Zero(bands.size());
    if (slope)
        *slope = {RealVector::Zero(count), Eigen::MatrixXd::Zero(count, count),
                  Eigen::MatrixXd::Zero(count, count)};
    for (size_t k = 0; k < bands.size(); ++k) {
        Moments sums = moments(bands[k], lags, slope);
        // log det R - log det (R + cap I)
        for (const double scale : {2 * bands[k].samples, -2 * bands[k].samples}) {
            const Eigen::LLT<Matrix> factors(sums.covariance);
            sums.covariance.diagonal().array() += bands[k].cap;
            costs[k] += scale * factors.matrixLLT().diagonal().real().array().log().sum();
            if (!slope)
                continue;
            const Matrix inverse = inverse_of(factors), once = sums.linear * inverse;
            const Matrix twice = once * sums.linear;
            slope->gradient -= scale * once.diagonal().imag();
            Eigen::MatrixXd bound = scale * sums.square.cwiseProduct(inverse.conjugate()).real();
            bound.diagonal() -= RealVector(bound.rowwise().sum());
            slope->bound += bound;
            slope->hessian += bound + scale * (once.cwiseProduct(once.transpose()) -
                                               twice.cwiseProduct(inverse.conjugate()))
                                                  .real();
        }
    }
    return costs;
}

RealVector LagFit::minimise(RealVector lags, Parts parts) const
{
    const auto spread = [](const Band& band) { return band.spread; };
    const double longest = kLongestTurn / (parts == Parts::whole ? whole_.spread : median(spread));

    Slope slope, next_slope;
    double lowest = evaluate(lags, parts, &slope).sum();
    // Each failure brings a more cautious curvature: the Hessian, its bound, then that damped.
    for (int steps = 0, failures = 0; steps < kMostSteps && failures < kMostFailures;) {
        const double damping =
            failures < 2 ? 0
                         : slope.gradient.norm() / longest * std::pow(kDampingGrowth, failures - 2);
        RealVector step =
            newton_step(failures ? slope.bound : slope.hessian, slope.gradient, damping);
        ++failures;
        if (!step.size())
            continue;
        if (-slope.gradient.dot(step) < 2 * kSettledGain)
            break;
        step /= std::max(1.0, step.cwiseAbs().maxCoeff() / longest);
        ++steps;
        if (const double cost = evaluate(lags + step, parts, &next_slope).sum(); cost < lowest) {
            lags += step;
            lowest = cost;
            std::swap(slope, next_slope);
            failures = 0;
        }
    }
    return lags;
}

} // namespace amlss::alignment
