#include "core/linear/extraction.h"

#include "core/linear/rotation.h"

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

constexpr int kSpectralSweeps = 4;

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

Sources Extraction::separate(int size)
{
    searched_axes_ = size;
    Matrix weights = subspace_.whitening().middleCols(1, size);
    if (size > 1)
        rotate_to_independence(window_, weights, meter_.scratch());
    Sources sources = measure(subspace_.colouring().adjoint() * weights);
    refine(sources);
    // A source that lost its output to another gets one more try, then stays unrefined.
    for (const bool retry : {true, false}) {
        if (!drop_duplicates(sources))
            break;
        Sources rest = complete(sources, size);
        for (Source& source : rest)
            source.gaussian |= !retry;
        refine(rest);
        sources.insert(sources.end(), rest.begin(), rest.end());
    }
    return sources;
}

Sources Extraction::measure(const Matrix& columns)
{
    Sources sources(columns.cols());
    for (size_t i = 0; i < sources.size(); ++i)
        sources[i].weights = sources[i].free_weights = subspace_.whitening() * columns.col(i);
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
        source.colour = meter_.take_gradient(window_, i);
        const double evidence = count * source.score.sure_merit / source.colour;
        source.gaussian = evidence < gaussian_limit(searched_axes_);
        source.variance = source.gaussian ? kUnknown : overfit / evidence;
        source.noise_bound = source.gaussian ? 1 : source.score.noise_bound(window_.layout().real);
    }
}

double Extraction::step(Source& source) const
{
    const Vector change = subspace_.whitening().adjoint() * source.reading.gradient;
    const double size = change.squaredNorm();
    Vector v = subspace_.colouring().adjoint() * source.weights;
    v -= change * std::min(1.0, std::sqrt(kLongestStep / size));
    source.weights = source.free_weights = subspace_.whitening() * v.normalized();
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

bool Extraction::drop_duplicates(Sources& sources) const
{
    std::stable_sort(sources.begin(), sources.end(),
                     [](const Source& a, const Source& b) { return a.variance < b.variance; });
    const Matrix v = whitened(subspace_, sources);
    Sources distinct;
    std::vector<int> kept;
    for (int i = 0; i < v.cols(); ++i)
        if (std::none_of(kept.begin(), kept.end(),
                         [&](int j) { return std::norm(v.col(i).dot(v.col(j))) > kSameSource; })) {
            kept.push_back(i);
            distinct.push_back(std::move(sources[i]));
        }
    sources = std::move(distinct);
    return sources.size() < size_t(v.cols());
}

Sources Extraction::complete(const Sources& sources, int size)
{
    Matrix columns = Matrix::Zero(window_.layout().rows(), size - sources.size());
    columns.middleRows(1, size) =
        orthogonal_complement(whitened(subspace_, sources).middleRows(1, size));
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
