#include "core/sources/cells.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"

namespace amlss::linear
{

namespace
{
/// A level takes this many independent samples to measure, to 0.6 dB.
constexpr size_t kSamplesPerLevel = 48;

/// More cells than this cost time and show little more.
constexpr size_t kMostCells = 256;

/// The power in each of `bands` equal groups of bins.
Eigen::ArrayXf grouped(kernels::Plane spectrum, size_t size, size_t bands)
{
    const Eigen::Map<Eigen::ArrayXXf> re(spectrum.re, size / bands, bands),
        im(spectrum.im, size / bands, bands);
    return (re.square() + im.square()).colwise().sum() / float(size);
}
} // namespace

void Cells::cut(const kernels::Planes& y, int rows, size_t length, size_t cell)
{
    const size_t size = std::max<size_t>(length / cell, 1);
    rows_ = rows;
    moments_.resize(size * rows * rows);
    counts_.resize(size);
    for (size_t k = 0; k < size; ++k) {
        const size_t last = k + 1 < size ? (k + 1) * cell : length;
        kernels::covariance(y, rows, k * cell, last, moments_.data() + k * rows * rows);
        counts_[k] = last - k * cell;
    }
}

void Cells::cut_time(const kernels::Planes& y, int rows, const Window& window, double span)
{
    const size_t cell = kernels::Planes::padded(
        std::max<size_t>(kSamplesPerLevel * std::max(span / 2, 1.0), window.length() / kMostCells));
    cut(y, rows, window.padded(), cell);
    for (int k = 0; k < size(); ++k) {
        counts_[k] = window.count(k * cell, k * cell + counts_[k]);
        Eigen::Map<Vector>(moments_.data() + k * rows * rows, rows * rows) /=
            std::max(counts_[k], 1.0);
    }
}

void Cells::cut_spectra(const kernels::Planes& spectra, int rows, size_t bins, double count,
                        double span)
{
    const size_t cell =
        std::max(kernels::Planes::kPadding, 4 * bins / (kMostCells * power_of_two(span / 4)));
    cut(spectra, rows, bins, cell);
    Eigen::Map<Vector>(moments_.data(), moments_.size()) /= cell;
    counts_.assign(size(), count / size());
}

double Cells::gain(int row, double span) const
{
    double gain = 0, shortest = HUGE_VAL;
    for (int k = 0; k < size(); ++k) {
        gain -= counts_[k] * std::log(power(k, row) + kLoading);
        shortest = std::min(shortest, std::max(counts_[k], 1.0));
    }
    gain /= std::min(span, shortest);
    return gain > 2 * chance_gain(size() / 2.0) ? gain * std::min(span, shortest) : 0;
}

double Cells::lowest(int row, double span) const
{
    double least = 1;
    for (int k = 0; k < size(); ++k) {
        // The lowest of many is low by chance, by about two standard deviations.
        const double chance = 2 * std::sqrt(span / (counts_[k] + 1e-9));
        if (chance < 1)
            least = std::min(least, power(k, row) * std::exp(chance));
    }
    return least;
}

size_t take_spectra(const kernels::Planes& y, int rows, const Window& window,
                    Transforms& transforms, kernels::Planes& spectra)
{
    const size_t size = power_of_two(window.length());
    spectra.reserve(rows, size);
    for (int row = 0; row < rows; ++row) {
        Sample* const bins = transforms.forward(y[row], window.length()).bins();
        Eigen::Map<Eigen::ArrayXcf>(bins, size) *= float(1 / std::sqrt(window.count()));
        kernels::split(bins + size / 2, size / 2, spectra[row], 0);
        kernels::split(bins, size / 2, spectra[row], size / 2);
    }
    return size;
}

double span_in_time(kernels::Plane spectrum, size_t size)
{
    // A periodogram's scatter doubles its squares.
    const Eigen::Map<Eigen::ArrayXf> re(spectrum.re, size), im(spectrum.im, size);
    const auto density = (re.square() + im.square()) / float(size);
    return std::max(size * density.square().sum() / (2 * std::pow(density.sum(), 2) + 1e-30), 1.0);
}

Occupancy find_occupancy(kernels::Plane spectrum, size_t size, double error, const Crop& crop)
{
    // The run of bands that holds the most power beyond the noise, and beyond its scatter or a
    // quarter of the signal's mean density. It must hold half of the signal.
    const int bands = std::min(size / kernels::Planes::kPadding, 4 * kMostCells);
    const Eigen::ArrayXf density = grouped(spectrum, size, bands);
    const double limit = (error + std::max((1 - error) / 4, error / 2)) / bands;
    Eigen::Index start = 0;
    if (crop.decimation == 1)
        density.minCoeff(&start);
    int first = 0, last = bands;
    double sum = 0, best = 0;
    for (int k = start, from = start; k < start + bands; ++k) {
        if (sum <= 0)
            std::tie(sum, from) = std::pair(0.0, k);
        if ((sum += density[k % bands] - limit) > best)
            std::tie(best, first, last) = std::tuple(sum, from, k + 1);
    }
    double inside = 0;
    for (int k = first; k < last; ++k)
        inside += density[k % bands];
    const double low = crop.frequency_at((first + 1e-6) / bands);
    const double high = crop.frequency_at((last - 1e-6) / bands);
    const double share = double(last - first) / bands;
    if (high - low > 0.9 || 2 * (inside - error * share) < 1 - error)
        return {{float(std::remainder(crop.frequency_at(0.5), 1.0)), 1.f / crop.decimation}};
    return {{float(std::remainder((low + high) / 2, 1.0)), float(high - low)},
            share,
            std::max(density.sum() - inside, 0.0)};
}

} // namespace amlss::linear
