#include "core/linear/extraction.h"

#include "core/linear/mirror_images.h"
#include "core/linear/rotation.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

namespace
{
/// Newton steps settle in a few; an output that needs more than this is noise.
constexpr int kMostIterations = 20;

/// High degrees have false optima, so they wait until the squared step is below kNearStep.
constexpr int kCautiousDegree = 2;
constexpr double kNearStep = 0.01;

/// Refinement stops when a step is this share of the error that the samples leave anyway.
constexpr double kSettledShare = 0.1;

/// Outputs with a higher squared correlation have found one source.
constexpr double kSameSource = 0.7;

/// The squared correlation that oversampled sources reach by chance.
constexpr double kChanceCorrelation = 0.12;

/// Above the first, two fits are one optimum; below the second, they share nothing.
constexpr double kSameOptimum = 0.95, kUnrelated = 0.2;

/// Another optimum is preferred if its variance is below this share.
constexpr double kClearlyBetter = 0.7;

/// Each sweep turns every pair of Gaussian outputs by its whole error, so a few suffice.
constexpr int kSpectralSweeps = 4;

/// Cumulants cannot see a source this near to a Gaussian's kurtosis.
constexpr double kUnseenKurtosis = 0.35;

/// An output with this merit, and rings spread this widely, may be the sum of two sources.
constexpr double kSharpRings = 5, kManyRings = 0.18;

/// Other starts need this many samples to be judged, and are dear, so few pairs get them.
constexpr double kSamplesToEscape = 250;
constexpr int kMostEscapes = 6;

constexpr Complex kQuarterTurns[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

/// The evidence that sets an output apart from a Gaussian, when it was picked from this many axes.
double gaussian_limit(int axes)
{
    return 1 + axes / 8.0;
}

std::vector<Source*> pointers(Sources& sources)
{
    std::vector<Source*> all;
    for (Source& source : sources)
        all.push_back(&source);
    return all;
}
} // namespace

Extraction::Extraction(const Window& window, const Subspace& subspace, Meter& meter)
    : window_(window), subspace_(subspace), meter_(meter)
{
}

Sources Extraction::rotate(int first, int size)
{
    axes_ = unmirrored_axes(window_, subspace_, first, size, meter_.scratch());
    Matrix weights = subspace_.whitening()(Eigen::seqN(0, window_.layout().rows()), axes_);
    if (axes_.size() > 1)
        rotate_to_independence(window_, weights, meter_.scratch());
    return measure(subspace_.colouring().adjoint() * weights);
}

Sources Extraction::separate(int size)
{
    Sources sources = rotate(1, size);
    refine(sources);
    escape_false_optima(sources);
    // A source that lost its output to another gets one more try, then stays unrefined.
    for (const bool retry : {true, false}) {
        if (!drop_dependent(sources, retry))
            break;
        Sources rest = complete(sources);
        for (Source& source : rest)
            source.gaussian |= !retry;
        refine(rest);
        sources.insert(sources.end(), rest.begin(), rest.end());
    }
    return sources;
}

void Extraction::compare_with(const Sources& earlier, Sources& sources)
{
    for (const Source& old : earlier) {
        if (old.gaussian)
            continue;
        Eigen::Index nearest = 0;
        const auto resemblance = [&](const Vector& weights) {
            const Vector v = subspace_.whitened(weights);
            return sources.empty() ? 0
                                   : (whitened(subspace_, sources).adjoint() * v)
                                             .cwiseAbs2()
                                             .maxCoeff(&nearest) /
                                         v.squaredNorm();
        };
        const bool filters = window_.layout().taps > 1;
        if (!filters && !(resemblance(old.weights) < kSameOptimum))
            continue;
        Source again = refined(subspace_.whitened(old.weights).normalized());
        if (again.gaussian)
            continue;
        if (filters) { // its column depends on its delay, so only this tells who it is
            again.identity = old.identity;
            if (resemblance(again.weights) > kUnrelated || int(sources.size()) == subspace_.live())
                sources.erase(sources.begin() + nearest);
            sources.push_back(again);
            continue;
        }
        const bool is_new = resemblance(again.weights) < kUnrelated;
        const auto rivals = std::count_if(sources.begin(), sources.end(), [&](const Source& other) {
            return depend(again, other, true);
        });
        if (is_new && int(sources.size()) < subspace_.live())
            sources.push_back(again);
        else if (rivals <= 1 && again.variance < kClearlyBetter * sources[nearest].variance)
            sources[nearest] = again;
    }
}

void Extraction::centre_in_time(Source& source)
{
    const Layout& layout = window_.layout();
    const auto by_tap = [&](Vector& vector) {
        return vector.tail(layout.inputs()).reshaped(layout.antennas, layout.taps);
    };
    Vector column = window_.moments() * source.weights, weights = source.weights;
    Eigen::Index strongest;
    by_tap(column).colwise().squaredNorm().maxCoeff(&strongest);
    const int shift = (layout.taps - 1) / 2 - strongest;
    if (shift == 0 || source.gaussian)
        return;
    Vector shifted = Vector::Zero(layout.rows());
    for (int tap = std::max(shift, 0); tap < layout.taps + std::min(shift, 0); ++tap)
        by_tap(shifted).col(tap) = by_tap(weights).col(tap - shift);
    const Vector start = subspace_.whitened(shifted).normalized();
    Source centred = refined(start);
    centred.identity = source.identity;
    const double kept = std::norm(start.dot(subspace_.whitened(centred.weights)));
    if (kept > kSameSource && kClearlyBetter * centred.variance < source.variance)
        source = centred;
}

Sources Extraction::measure(const Matrix& columns)
{
    Sources sources(columns.cols());
    for (size_t i = 0; i < sources.size(); ++i) {
        Vector v = columns.col(i);
        limit_constant(v);
        sources[i].weights = sources[i].free_weights = subspace_.whitening() * v;
    }
    read(pointers(sources), std::vector<int>(sources.size(), kCautiousDegree));
    return sources;
}

void Extraction::read(const std::vector<Source*>& sources, const std::vector<int>& degrees)
{
    const double count = window_.count(), overfit = 1 + 4.0 * subspace_.live() / count;
    meter_.listen(window_, sources);
    for (size_t i = 0; i < sources.size(); ++i) {
        Source& source = *sources[i];
        source.history = source.reading.sums;
        source.score = fit_score(source.history, degrees[i], source.colour, window_.layout().real);
        const double assumed = source.colour;
        source.colour = meter_.take_gradient(window_, i);
        // An output below unit power is the loading's, and holds only rounding.
        source.gaussian =
            source.reading.power() < 0.5 ||
            source.score.evidence * assumed / source.colour < gaussian_limit(axes_.size());
        source.variance = source.gaussian
                              ? kUnknown
                              : overfit * source.colour / (count * source.score.sure_merit);
    }
}

double Extraction::step(Source& source) const
{
    const Vector change = subspace_.whitening().adjoint() * source.reading.gradient;
    const double size = change.squaredNorm();
    Vector v = subspace_.whitened(source.weights);
    v -= change * std::min(1.0, kLongestStep / std::sqrt(size));
    v.normalize();
    limit_constant(v);
    source.weights = source.free_weights = subspace_.whitening() * v;
    return size;
}

void Extraction::refine(Sources& sources)
{
    std::vector<Source*> moving = pointers(sources);
    std::vector<int> degrees(moving.size(), kCautiousDegree);
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
        size_t kept = 0;
        for (size_t i = 0; i < moving.size(); ++i) {
            Source& source = *moving[i];
            const bool cautious = degrees[i] < kernels::kMaxDegree;
            if (source.gaussian && !cautious)
                continue;
            const double size = source.gaussian ? 0 : step(source);
            if (!cautious && size < kSettledShare * subspace_.live() * source.variance)
                continue;
            // A thin ring needs no higher degree, and one step all but ends a small error.
            if (!source.gaussian && source.is_thin_ring() &&
                size < kSettledShare * source.noise_bound() &&
                size * subspace_.live() < kSettledShare * source.variance * window_.count())
                continue;
            degrees[kept] = cautious && size > kNearStep && iteration < kMostIterations / 2
                                ? kCautiousDegree
                                : kernels::kMaxDegree;
            moving[kept++] = &source;
        }
        if (kept == 0)
            return;
        moving.resize(kept);
        read(moving, degrees);
    }
}

Source Extraction::refined(const Vector& column)
{
    Sources one = measure(column);
    refine(one);
    return std::move(one[0]);
}

/// Cumulants cannot see a source with a Gaussian's kurtosis, such as on-off keying, and impulses
/// mislead them. Refinement may then start between two sources and stay there.
bool Extraction::may_be_stuck(const Source& source) const
{
    const auto is_near = [&](double spread) {
        return std::abs(kurtosis(source.history) - spread) < kUnseenKurtosis;
    };
    const bool on_line = source.score.shape.off_line != 0;
    return (source.score.merit > kSharpRings && ring_width(source.history) > kManyRings) ||
           is_near(window_.layout().gaussian_kurtosis()) || (on_line && is_near(3));
}

void Extraction::escape_false_optima(Sources& sources)
{
    if (window_.count() < kSamplesToEscape)
        return;
    int pairs = 0;
    for (auto a = sources.begin(); a != sources.end(); ++a)
        for (auto b = a + 1; b != sources.end(); ++b)
            if (may_be_stuck(*a) && may_be_stuck(*b) && ++pairs <= kMostEscapes)
                restart_between(*a, *b);
}

/// Refines starts that lie halfway between two outputs, and replaces both if that ends better.
void Extraction::restart_between(Source& a, Source& b)
{
    const Vector first = subspace_.whitened(a.weights), last = subspace_.whitened(b.weights);
    Vector second = last - first * first.dot(last);
    if (second.squaredNorm() < 1 - kSameSource)
        return;
    second.normalize();
    Matrix starts(first.size(), window_.layout().real ? 2 : 4);
    for (int k = 0; k < starts.cols(); ++k)
        starts.col(k) = (first + kQuarterTurns[k] * second) * M_SQRT1_2;
    Sources tried = measure(starts);
    refine(tried);
    const Source& best =
        *std::min_element(tried.begin(), tried.end(),
                          [](const Source& x, const Source& y) { return x.variance < y.variance; });

    const Vector v = subspace_.whitened(best.weights);
    const Vector partner = std::conj(first.dot(v)) * second - std::conj(second.dot(v)) * first;
    const bool is_new = std::max(std::norm(first.dot(v)), std::norm(last.dot(v))) < kSameSource;
    const bool in_pair = partner.squaredNorm() > kSameSource;
    // A sum of two constellations can be as sharp as its parts, but has more rings.
    const bool is_simpler =
        2 * ring_width(best.history) < std::min(ring_width(a.history), ring_width(b.history));
    const double allowed = is_simpler ? 1 / (kClearlyBetter * kClearlyBetter) : kClearlyBetter;
    if (is_new && in_pair && best.variance <= allowed * std::min(a.variance, b.variance)) {
        a = best;
        b = refined(partner.normalized());
    }
}

/// Two outputs are one source if nearly equal. Strictly, they may not even be more correlated than
/// their noise explains: a sum of two constellations has thin rings too, and can trap a score.
bool Extraction::depend(const Source& a, const Source& b, bool strictly) const
{
    const double explained =
        kChanceCorrelation + 4 / window_.count() + odds(a.noise_bound()) * odds(b.noise_bound());
    return std::norm(subspace_.whitened(a.weights).dot(subspace_.whitened(b.weights))) >
           (strictly ? std::min(explained, kSameSource) : kSameSource);
}

bool Extraction::drop_dependent(Sources& sources, bool strictly) const
{
    const auto departure = [&](const Source& source) {
        return std::abs(kurtosis(source.history) - window_.layout().gaussian_kurtosis());
    };
    Sources distinct;
    for (Source& source : sources) {
        const auto rival = std::find_if(distinct.begin(), distinct.end(), [&](const Source& other) {
            return depend(source, other, strictly);
        });
        if (rival == distinct.end()) {
            distinct.push_back(std::move(source));
            continue;
        }
        // A mixture is nearer to a Gaussian than its parts.
        const double lead = departure(source) - departure(*rival);
        if (std::abs(lead) > kUnseenKurtosis / 2 ? lead > 0 : source.variance < rival->variance)
            *rival = std::move(source);
    }
    std::swap(sources, distinct);
    return sources.size() < distinct.size();
}

Sources Extraction::complete(const Sources& sources)
{
    const Matrix found = whitened(subspace_, sources);
    Matrix among_axes(axes_.size(), found.cols());
    for (size_t k = 0; k < axes_.size(); ++k)
        among_axes.row(k) = found.row(axes_[k]);
    const Matrix rest = orthogonal_complement(among_axes);
    Matrix columns = Matrix::Zero(found.rows(), rest.cols());
    for (size_t k = 0; k < axes_.size(); ++k)
        columns.row(axes_[k]) = rest.row(k);
    return measure(columns);
}

void Extraction::separate_by_spectra(Sources& sources)
{
    std::vector<Source*> gaussians;
    for (Source& source : sources)
        if (source.gaussian)
            gaussians.push_back(&source);
    for (int sweep = 0; sweep < kSpectralSweeps && gaussians.size() > 1; ++sweep) {
        meter_.listen(window_, gaussians);
        meter_.compare_spectra(window_);
        double largest = 0;
        for (Source* source : gaussians) {
            largest = std::max(largest, step(*source));
            source->variance = source->reading.variance;
        }
        if (largest * window_.count() < kSettledShare)
            break;
    }
}

} // namespace amlss::linear
