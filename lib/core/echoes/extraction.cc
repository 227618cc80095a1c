#include "core/echoes/extraction.h"

#include "core/echoes/structure.h"
#include "core/kernels/second_order.h"
#include "core/numerics/eigenvectors.h"
#include "core/numerics/products.h"
#include "core/scene/source.h"
#include "core/sources/cells.h"

namespace amlss::echoes
{

namespace
{
/// An output is a copy if others explain this share of it.
constexpr double kCopyShare = 0.3;

/// The most noise in a source that its structure shows, and in one that only its power does.
constexpr double kMostNoise = 0.5, kMostGaussianNoise = 0.15;

/// A spiky output with less than this share of its start's power is only that one's splatter or
/// trail.
constexpr double kLeastOfStart = 0.5;

/// A bend is this many times as strong at a window's ends as on average, and more is no bend.
constexpr double kEndsOfBend = 10;

/// Chance moves the kurtosis of a short, uneven Gaussian by this much.
constexpr double kGaussianSpread = 0.3;

/// An output with fewer samples than this for each independent one has one sample a symbol.
constexpr double kWhiteSpan = 1.25;

/// A band is measured on this many samples.
constexpr size_t kSpectrumLength = 2048;

/// Rounds the eigenvalues to 0 or 1: chance explains a little of everything, and a rough output not
/// quite all of its source.
Matrix projection(Matrix moments)
{
    constexpr int kRounds = 3; // each squares their distance
    Matrix squared, rounded;
    for (int round = 0; round < kRounds && !moments.isZero(0); ++round) {
        linear::set_product(squared, moments, moments);
        linear::add_product(rounded = 3 * squared, squared, moments, -2);
        moments.swap(rounded);
    }
    return moments;
}

class Extraction
{
public:
    Extraction(Stack& stack, const std::vector<linear::Prefix>& prefixes,
               linear::Transforms& transforms)
        : stack_(stack), prefixes_(prefixes), transforms_(transforms),
          structure_(stack, transforms),
          most_(stack.layout().antennas - stack.bad_antennas().size()),
          explained_(Matrix::Zero(stack.size(), stack.size()))
    {
    }

    std::vector<Source> run(const std::vector<Source>& known)
    {
        for (Source source : known) {
            source.v = stack_.coordinates(source.probe).normalized();
            // A spiky output can slide off its source, onto the edges of its symbols or its band.
            if (source.has_structure() && !source.is_spiky && source.noise < kMostNoise / 2 &&
                !source.v.isZero(0) && found_.size() < most_)
                try_structure(source, nullptr);
        }
        seek_structures();
        seek_gaussians();
        for (Source& source : found_)
            describe(source);
        return found_;
    }

private:
    double kurtosis_of(const Vector& v)
    {
        const Plane y = stack_.output(v);
        const Eigen::Map<Eigen::ArrayXf> re(y.re, stack_.length()), im(y.im, stack_.length());
        return (re.square() + im.square()).square().sum() * stack_.count() /
               std::pow((re.square() + im.square()).sum(), 2);
    }

    /// Whether an output is Gaussian but for a level that bends through the window. Any sum of a
    /// Gaussian and its own trail is.
    bool is_only_drifting(const Vector& v)
    {
        const Plane y = stack_.output(v);
        const Eigen::Map<Eigen::ArrayXf> re(y.re, stack_.length()), im(y.im, stack_.length());
        const Eigen::ArrayXf power =
                                 (re.square() + im.square()) / (re.square() + im.square()).mean(),
                             time = Eigen::ArrayXf::LinSpaced(power.size(), -1, 1);
        const double slow = 1 + 3 * std::pow((power * time).mean(), 2) +
                            5 * std::pow((power * (1.5f * time.square() - 0.5f)).mean(), 2);
        return std::abs(power.square().mean() / slow - 2) < kGaussianSpread;
    }

    double shared(const Vector& v) const { return v.dot(explained_.lazyProduct(v)).real(); }

    /// Whether it may be only what a steady drift leaves unexplained of the others.
    bool is_bend(const Source& source) const
    {
        double bend = 0;
        for (const Source& other : found_)
            bend += bend_of(other);
        return source.image.power < kEndsOfBend * bend || source.image.power < source.image.drift;
    }

    void accept(const Source& source)
    {
        linear::add_outer(explained_, source.image.basis, source.image.basis);
        found_.push_back(source);
    }

    /// `others` are given for a start, which may be too rough to show a prefix before it has a
    /// shape.
    bool try_structure(Source source, const Matrix* others)
    {
        const Source start = source;
        if (!((others || source.prefix) && structure_.follow_prefix(source, prefixes_))) {
            (source = start).prefix.reset();
            if (!structure_.follow_shape(source, others))
                return false;
            if (Source tried = source; kurtosis_of(source.v) > kGaussianKurtosis &&
                                       structure_.follow_prefix(tried, prefixes_))
                source = tried;
        }
        const double floor = stack_.floor_in(source.v);
        // Filters can make a Gaussian's symbol edges spiky, but never sharp.
        const bool is_spiky = source.is_spiky =
            source.has_shape && kurtosis_of(source.v) > kGaussianKurtosis;
        const double heard = (stack_.antennas().adjoint() * start.v).squaredNorm();
        if (is_spiky && (source.image.power < kLeastOfStart * heard || is_only_drifting(source.v)))
            return false;
        if (!(std::min(source.noise, floor) < (is_spiky ? kMostGaussianNoise / 2 : kMostNoise) &&
              shared(source.v) < kCopyShare))
            return false;
        floor_scale_ = std::min(floor_scale_, source.noise / floor);
        source.noise = std::min(source.noise, floor);
        if (is_bend(source))
            return false;
        accept(source);
        return true;
    }

    /// The strongest direction of what the sources with these moments leave unexplained.
    Source leftover(const Matrix& explained)
    {
        Matrix left = stack_.antennas();
        linear::add_product(left, projection(explained), stack_.antennas(), -1);
        linear::Eigenvectors axes(left.cols());
        axes.compute(stack_.antennas().adjoint().lazyProduct(left));
        Source source;
        source.v = left.lazyProduct(axes.vectors().col(0)).normalized();
        source.noise = floor_scale_ * stack_.floor_in(source.v);
        return source;
    }

    /// All the paths of what an output hears, added up. One sum of the antennas has gaps in its
    /// spectrum, which its image would leave unexplained.
    Vector matched(const Vector& v, const Matrix& others)
    {
        const Layout& layout = stack_.layout();
        const Matrix paths = stack_.image(v).paths;
        const Matrix reversed =
            paths.middleCols(paths.cols() / 2 + layout.middle_tap() + 1 - layout.taps, layout.taps)
                .rowwise()
                .reverse()
                .conjugate();
        const Vector all = stack_.coordinates({reversed.reshaped(), Vector::Zero(layout.inputs())});
        return (all - projection(others).lazyProduct(all)).normalized();
    }

    /// A Gaussian is set aside, since weaker sources may lie under it.
    void seek_structures()
    {
        Matrix aside = Matrix::Zero(stack_.size(), stack_.size());
        for (size_t gaussians = 0; found_.size() + gaussians < most_;) {
            const Matrix others = explained_ + aside;
            const Source start = leftover(others);
            // In the last directions, sources would pass for the floor.
            const bool may_be_floor = found_.size() + gaussians + 2 >= most_ && floor_scale_ == 1 &&
                                      !is_floor_confirmed();
            if (!start.v.allFinite() || !(start.noise < kMostNoise || may_be_floor))
                return;
            if (try_structure(start, &others))
                continue;
            const Matrix basis = stack_.image(matched(start.v, others)).basis;
            linear::add_outer(aside, basis, basis);
            ++gaussians;
        }
    }

    /// A floor that leaves the sources sharp holds no other that could matter.
    bool is_floor_confirmed() const
    {
        return std::any_of(found_.begin(), found_.end(), [](const Source& source) {
            return source.noise < linear::kSharpError / 4;
        });
    }

    void seek_gaussians()
    {
        const size_t first = found_.size();
        while (found_.size() < most_) {
            Source source = leftover(explained_);
            // What the others' errors leave of themselves is no source.
            source.leak = shared(source.v);
            if (!(source.noise + source.leak < kMostGaussianNoise))
                break;
            source.v = matched(source.v, explained_);
            source.noise = floor_scale_ * stack_.floor_in(source.v);
            source.leak = shared(source.v);
            source.image = stack_.image(source.v);
            if (is_bend(source))
                break;
            accept(source);
        }
        for (size_t index = first; index < found_.size(); ++index)
            found_[index].is_mixture = found_.size() > first + 1;
    }

    void describe(Source& source)
    {
        source.probe = stack_.filter(source.v);
        measure_paths(source);
        // With no floor, what it hears of the others would pass for its spectrum.
        if (source.has_shape && found_.size() < most_ &&
            stack_.span_of(stack_.output(source.v)) > kWhiteSpan &&
            kurtosis_of(source.v) > 1 + linear::kSharpError / 2)
            restore_spectrum(source);
        source.filter = stack_.filter(source.v);
        measure_band(source);
        source.is_mirror_image = is_mirror_image(source);
    }

    /// The sharpest envelope comes from a filter that reshapes pulses. This keeps its phases, and
    /// gives it the spectrum that the array hears of the source above the noise.
    void restore_spectrum(Source& source)
    {
        Eigen::ArrayXd gains = stack_.responses(source.image.paths).colwise().norm().transpose();
        const Eigen::ArrayXd heard = gains * source.responses.colwise().norm().transpose().array();
        gains *= (1 - stack_.floor().array() / (heard + 1e-300)).max(linear::kNegligible).sqrt();
        const Matrix turns = stack_.responses(Matrix::Identity(gains.size(), gains.size()));
        source.v = source.image.lagged.lazyProduct(Vector(turns * gains.matrix())).normalized();
    }

    void measure_paths(Source& source)
    {
        const Matrix heard = stack_.antennas().adjoint().lazyProduct(source.image.lagged);
        source.responses = stack_.responses(heard);
        Eigen::Index strongest;
        heard.colwise().squaredNorm().maxCoeff(&strongest);
        source.column = heard.col(strongest);
    }

    void measure_band(Source& source)
    {
        const size_t length = std::min(linear::power_of_two(stack_.length() / 2), kSpectrumLength);
        Sample* const bins = transforms_.forward(stack_.output(source.v), length).bins();
        std::rotate(bins, bins + length / 2, bins + length);
        Eigen::Map<Eigen::VectorXcf> spectrum(bins, length);
        spectrum *= std::sqrt(length / (spectrum.squaredNorm() + 1e-30f));
        scratch_.reserve(1, length);
        kernels::split(bins, length, scratch_[0], 0);
        const auto found = linear::find_occupancy(scratch_[0], length, source.noise, {});
        source.band = found.band;
        source.band_share = found.share;
    }

    /// As IQ imbalance makes it of a stronger source.
    bool is_mirror_image(const Source& source)
    {
        const int reach = stack_.layout().taps;
        const size_t length = std::min(stack_.length() / 2, kSpectrumLength) /
                              kernels::Planes::kPadding * kernels::Planes::kPadding;
        for (const Source& other : found_) {
            if (stack_.layout().real || &other == &source ||
                other.image.paths.squaredNorm() <
                    linear::kLoudest * source.image.paths.squaredNorm())
                continue;
            const Plane own = stack_.output(source.v);
            scratch_.reserve(1, length);
            std::copy_n(own.im + reach, length, scratch_[0].re); // its conjugate, times j
            std::copy_n(own.re + reach, length, scratch_[0].im);
            const Plane y = stack_.output(other.v);
            for (int lag = 0; lag <= 2 * reach; ++lag)
                if (std::norm(kernels::lagged_correlation(y, scratch_[0], lag, 0, length)) >
                    kCopyShare * length * length)
                    return true;
        }
        return false;
    }

    Stack& stack_;
    const std::vector<linear::Prefix>& prefixes_;
    linear::Transforms& transforms_;
    Structure structure_;
    const size_t most_;
    Matrix explained_;
    std::vector<Source> found_;
    double floor_scale_ = 1; // below 1 if an output proves that the floor holds a source
    kernels::Planes scratch_;
};
} // namespace

double alikeness(const Source& a, const Source& b, const Matrix& whitening)
{
    if (a.responses.size() == 0 || b.responses.size() == 0)
        return 0;
    const Matrix first = whitening.adjoint().lazyProduct(a.responses),
                 second = whitening.adjoint().lazyProduct(b.responses);
    const double shared = first.conjugate().cwiseProduct(second).colwise().sum().cwiseAbs().sum();
    return std::pow(shared / (first.colwise().norm().dot(second.colwise().norm()) + 1e-300), 2);
}

std::vector<Source> extract(Stack& stack, const std::vector<Source>& known,
                            const std::vector<linear::Prefix>& prefixes,
                            linear::Transforms& transforms)
{
    return Extraction(stack, prefixes, transforms).run(known);
}

} // namespace amlss::echoes
