#include "core/linear/extraction.h"

#include "core/linear/copies.h"
#include "core/linear/rotation.h"
#include "core/linear/structure.h"

namespace amlss::linear
{

namespace
{
constexpr int kMostIterations = 20;

/// High degrees have false optima, so they wait until the squared step is below kNearStep.
constexpr int kCautiousDegree = 2;
constexpr double kNearStep = 0.01;

/// The likelihood is no longer quadratic beyond this squared step.
constexpr double kLongestStep = 0.25;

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

constexpr int kSpectralSweeps = 4;

/// Outputs this near to a Gaussian's kurtosis, or with sharp rings spread as widely as those of a
/// sum, get other starts, given enough samples to judge them, in no more than so many pairs.
constexpr double kUnseenKurtosis = 0.35, kSamplesToEscape = 250;
constexpr double kSharpRings = 5, kManyRings = 0.18;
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

Matrix whitened(const Subspace& subspace, const Sources& sources)
{
    Matrix columns(subspace.colouring().rows(), sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
        columns.col(i) = subspace.colouring().adjoint() * sources[i].weights;
    return columns;
}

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
            const Vector v = subspace_.colouring().adjoint() * weights;
            return sources.empty() ? 0
                                   : (whitened(subspace_, sources).adjoint() * v)
                                             .cwiseAbs2()
                                             .maxCoeff(&nearest) /
                                         v.squaredNorm();
        };
        const bool filters = window_.layout().taps > 1;
        if (!filters && !(resemblance(old.weights) < kSameOptimum))
            continue;
        Sources again = measure((subspace_.colouring().adjoint() * old.weights).normalized());
        refine(again);
        if (again[0].gaussian)
            continue;
        if (filters) { // its column depends on its delay, so only this tells who it is
            again[0].identity = old.identity;
            if (resemblance(again[0].weights) > kUnrelated ||
                int(sources.size()) == subspace_.live())
                sources.erase(sources.begin() + nearest);
            sources.push_back(again[0]);
            continue;
        }
        const bool is_new = resemblance(again[0].weights) < kUnrelated;
        const auto rivals = std::count_if(sources.begin(), sources.end(), [&](const Source& other) {
            return depend(again[0], other, true);
        });
        if (is_new && int(sources.size()) < subspace_.live())
            sources.push_back(again[0]);
        else if (rivals <= 1 && again[0].variance < kClearlyBetter * sources[nearest].variance)
            sources[nearest] = again[0];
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
    Sources centred = measure((subspace_.colouring().adjoint() * shifted).normalized());
    refine(centred);
    centred[0].identity = source.identity;
    const double kept = std::norm((subspace_.colouring().adjoint() * shifted)
                                      .normalized()
                                      .dot(subspace_.colouring().adjoint() * centred[0].weights));
    if (kept > kSameSource && kClearlyBetter * centred[0].variance < source.variance)
        source = centred[0];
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
    Vector v = subspace_.colouring().adjoint() * source.weights;
    v -= change * std::min(1.0, std::sqrt(kLongestStep / size));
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

/// Cumulants cannot see a source with a Gaussian's kurtosis, such as on-off keying, and impulses
/// mislead them. Refinement may then start between two sources and stay there, so this tries other
/// starts in each pair that looks so.
void Extraction::escape_false_optima(Sources& sources)
{
    const bool real = window_.layout().real;
    const auto unseen = [&](const Source& source) {
        const double gaussian = real || source.score.shape.off_line != 0 ? 3 : 2;
        const double spread = kurtosis(source.history);
        if (source.score.merit > kSharpRings && ring_width(source.history) > kManyRings)
            return true;
        return std::min(std::abs(spread - gaussian), std::abs(spread - (real ? 3 : 2))) <
               kUnseenKurtosis;
    };
    const auto by_variance = [](const Source& a, const Source& b) {
        return a.variance < b.variance;
    };
    int pairs = 0;
    for (auto a = sources.begin(); a != sources.end(); ++a)
        for (auto b = a + 1; b != sources.end(); ++b) {
            if (!unseen(*a) || !unseen(*b) || window_.count() < kSamplesToEscape ||
                ++pairs > kMostEscapes)
                continue;
            const Vector first = subspace_.colouring().adjoint() * a->weights;
            Vector second = subspace_.colouring().adjoint() * b->weights;
            second -= first * first.dot(second);
            if (second.squaredNorm() < 1 - kSameSource)
                continue;
            second.normalize();
            Matrix starts(first.size(), real ? 2 : 4);
            for (int k = 0; k < starts.cols(); ++k)
                starts.col(k) = (first + kQuarterTurns[k] * second) * M_SQRT1_2;
            Sources tried = measure(starts);
            refine(tried);
            const Source& best = *std::min_element(tried.begin(), tried.end(), by_variance);
            const Vector v = subspace_.colouring().adjoint() * best.weights;
            const Vector other =
                std::conj(first.dot(v)) * second - std::conj(second.dot(v)) * first;
            const bool is_new =
                std::norm(first.dot(v)) < kSameSource &&
                std::norm(v.dot(subspace_.colouring().adjoint() * b->weights)) < kSameSource;
            const bool in_pair = other.squaredNorm() > kSameSource;
            const double least = std::min(a->variance, b->variance);
            const bool is_simpler = 2 * ring_width(best.history) <
                                    std::min(ring_width(a->history), ring_width(b->history));
            if (!is_new || !in_pair ||
                best.variance >
                    (is_simpler ? least / kClearlyBetter / kClearlyBetter : kClearlyBetter * least))
                continue;
            Sources partner = measure(other.normalized());
            refine(partner);
            *a = best;
            *b = partner[0];
        }
}

/// Two outputs are one source if nearly equal. Strictly, they may not even be more correlated than
/// their noise explains: a sum of two constellations has thin rings too, and can trap a score.
bool Extraction::depend(const Source& a, const Source& b, bool strictly) const
{
    const auto odds = [](const Source& source) {
        return source.noise_bound() / (1.001 - source.noise_bound());
    };
    const double explained = kChanceCorrelation + 4 / window_.count() + odds(a) * odds(b);
    const auto colouring = subspace_.colouring().adjoint();
    return std::norm((colouring * a.weights).dot(colouring * b.weights)) >
           (strictly ? std::min(explained, kSameSource) : kSameSource);
}

bool Extraction::drop_dependent(Sources& sources, bool strictly) const
{
    const auto departure = [&](const Source& source) {
        return std::abs(kurtosis(source.history) - (window_.layout().real ? 3 : 2));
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
