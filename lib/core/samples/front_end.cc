#include "core/samples/front_end.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"

#include <numeric>

namespace amlss::linear
{

namespace
{
/// A window is cut into this many parts, to see what stays the same in all.
constexpr size_t kParts = 16;

/// A crop leaves at least this many samples, and is worth making from this decimation on.
constexpr size_t kFewestCropped = 128;
constexpr int kLeastDecimation = 4;

/// A band with less than this share of the mean density is a signal's skirt, or empty.
constexpr double kSkirt = 0.01;

/// Makes the inputs white, about their mean or about zero.
void project_white(const Window& window, bool centred, kernels::Planes& outputs)
{
    Matrix moments = window.moments(), whitening = Matrix::Zero(moments.rows(), moments.rows());
    if (centred)
        moments -= window.mean() * window.mean().adjoint();
    whiten(moments, whitening);
    window.project(whitening, outputs);
}

/// Welch's estimate with a Hann taper: the mean of z z^H in each band, summed over some bands.
class Spectra
{
public:
    Spectra(const kernels::Planes& z, int rows, size_t length, Transforms& transforms)
        : bands_(power_of_two(length + 1) / kParts * 2), segments_(2 * length / bands_ - 1),
          bins_(rows, bands_ * segments_)
    {
        Fft& fft = transforms.of_size(bands_);
        const Eigen::ArrayXf taper =
            (Eigen::ArrayXf::LinSpaced(bands_, 0.5f, bands_ - 0.5f) * float(M_PI / bands_))
                .sin()
                .square();
        for (int row = 0; row < rows; ++row)
            for (int segment = 0; segment < segments_; ++segment) {
                const size_t first = segment * bands_ / 2;
                float* const __restrict parts = reinterpret_cast<float*>(fft.time());
                const kernels::Plane plane = z[row];
                for (int t = 0, size = bands_; t < size; ++t) {
                    parts[2 * t] = taper[t] * plane.re[first + t];
                    parts[2 * t + 1] = taper[t] * plane.im[first + t];
                }
                fft.forward();
                bins_.row(row).segment(segment * bands_, bands_) =
                    Eigen::Map<Eigen::RowVectorXcf>(fft.bins(), bands_);
            }
    }

    int bands() const { return bands_; }

    /// Overlapping segments count half.
    double averages() const { return (segments_ + 1) / 2.0; }

    Eigen::ArrayXf density() const
    {
        const Eigen::RowVectorXf powers = bins_.cwiseAbs2().colwise().sum();
        return powers.reshaped(bands_, segments_).rowwise().sum();
    }

    Matrix moments(const Eigen::ArrayXf& weights) const
    {
        const decltype(bins_) kept = bins_ * weights.replicate(segments_, 1).matrix().asDiagonal();
        return Eigen::MatrixXcf(kept * kept.adjoint()).cast<Complex>();
    }

private:
    int bands_, segments_;
    Eigen::Matrix<Sample, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> bins_;
};

/// For each band, how far it is round the circle to the nearest occupied one.
std::vector<int> distances(const Eigen::Array<bool, Eigen::Dynamic, 1>& occupied)
{
    const int size = occupied.size();
    std::vector<int> distance(size, size);
    for (const int step : {1, size - 1})
        for (int turn = 0, band = 0, run = size; turn < 2 * size; ++turn) {
            run = occupied[band] ? 0 : run + 1;
            distance[band] = std::min(distance[band], run);
            band = (band + step) % size;
        }
    return distance;
}

/// The bands nearest to the occupied ones, as many as the decimation keeps.
Crop widened(const std::vector<int>& distance, int decimation, Eigen::ArrayXf& dropped)
{
    const int size = distance.size();
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return distance[a] < distance[b]; });
    dropped.setOnes(size);
    for (int k = 0; k < size / decimation; ++k)
        dropped[order[k]] = 0;
    Crop crop{decimation, {}};
    for (int band = order.back() + 1; band < order.back() + size; ++band) {
        if (dropped[band % size])
            continue;
        if (dropped[(band - 1) % size])
            crop.runs.push_back({(band - 0.5) / size, 0});
        crop.runs.back().high = (band + 0.5) / size;
    }
    return crop;
}

/// Whether these moments of whitened inputs hold a signal: a correlation between the raw inputs.
bool is_directed(const Window& window, const Matrix& white_moments, double count)
{
    const int size = white_moments.rows();
    Matrix whitening = Matrix::Zero(size, size);
    whiten(window.moments(), whitening);
    const Matrix colouring = window.moments() * whitening;
    return window.holds_signal(colouring * white_moments * colouring.adjoint(), count);
}
} // namespace

bool has_line_at_zero(const Window& window, kernels::Planes& z)
{
    project_white(window, true, z);
    const Eigen::Index part = window.length() / kParts;
    double gain = 0;
    for (int row = 0; row < window.layout().inputs(); ++row) {
        Eigen::Array<Complex, kParts, 1> means;
        for (size_t k = 0; k < kParts; ++k)
            means[k] = Complex(Eigen::Map<Eigen::ArrayXf>(z[row].re + k * part, part).sum(),
                               Eigen::Map<Eigen::ArrayXf>(z[row].im + k * part, part).sum()) /
                       std::max(window.count(k * part, (k + 1) * part), 1.0);
        const double scatter = (means - means.mean()).abs2().sum() / (kParts - 1);
        gain += kParts * std::norm(means.mean()) / std::max(scatter, 1.0 / part);
    }
    return gain > chance_gain(window.layout().inputs()) * (window.layout().real ? 2 : 1);
}

Crop find_crop(const Window& window, const std::vector<Band>& kept, kernels::Planes& z,
               Transforms& transforms)
{
    const int inputs = window.layout().inputs();
    if (window.layout().real || window.length() < kLeastDecimation * kFewestCropped)
        return {};
    // Whitened, a weak signal counts as much as a strong one.
    project_white(window, false, z);
    const Spectra spectra(z, inputs, window.length(), transforms);
    const Eigen::ArrayXf density = spectra.density();
    Eigen::ArrayXf sorted = density;
    std::nth_element(sorted.begin(), sorted.begin() + sorted.size() / 2, sorted.end());
    const double terms = window.layout().antennas * spectra.averages();
    const double limit =
        std::max(sorted[sorted.size() / 2] * chance_gain(terms) / terms, kSkirt * density.mean());
    Eigen::Array<bool, Eigen::Dynamic, 1> loud = density > float(limit);
    if (!loud.any())
        return {};
    for (const Band& band : kept)
        for (int k = 0; k < spectra.bands(); ++k)
            loud[k] |=
                2 * std::abs(std::remainder(double(k) / spectra.bands() - band.centre, 1.0)) <
                band.width;
    const std::vector<int> distance = distances(loud);
    const long occupied =
        std::count_if(distance.begin(), distance.end(), [](int d) { return d < 2; });
    int decimation = 1;
    // A quarter more than what is occupied leaves room for the skirts.
    while (2 * decimation * (occupied + occupied / 4) <= spectra.bands() &&
           2 * decimation * kFewestCropped <= window.length())
        decimation *= 2;
    if (decimation < kLeastDecimation)
        return {};
    Eigen::ArrayXf dropped;
    const Crop crop = widened(distance, decimation, dropped);
    const bool is_empty = (dropped * density).sum() < 4 * kSkirt * density.sum();
    return is_empty || !is_directed(window, spectra.moments(dropped), window.count() / 2) ? crop
                                                                                          : Crop{};
}

} // namespace amlss::linear
