#include "core/search/fit.h"

#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/numerics/products.h"
#include "core/search/dependence.h"

#include <Eigen/LU>

#include <numeric>

namespace amlss::linear
{

namespace
{
using Role = Source::Role;

/// Newton steps settle in a few; a scene that needs more than this has nothing to settle on.
constexpr int kMostIterations = 16;

/// Scores of high degree have false optima, so they start from where this degree ends.
constexpr int kCautiousDegree = 2;

/// The likelihood is no longer quadratic beyond a step of this length.
constexpr double kLongestStep = 0.4;

/// The rough error of an output, to rank copies by. A known source counts less, since a change to
/// another copy would shift its port in time.
double rank_of(const Scene& scene, int i)
{
    const Source& source = scene.sources[i];
    const double error =
        source.has_shape ? std::max(source.noise, source.score.noise_bound) : 1 + source.noise;
    return error * (source.id < 0 ? 2 : 1);
}
} // namespace

bool Candidate::uses_spectra() const
{
    return scene.count(&Source::coloured);
}

Fit::Fit(const Window& window, Meter& meter, Transforms& transforms)
    : window_(window), meter_(meter), transforms_(transforms)
{
}

Candidate Fit::run(const Scene& start, const NoiseBounds& noise, bool has_narrow_signals)
{
    scene_ = start;
    listen();
    for (Source& source : scene_.sources) // only its own band shows such a one
        source.coloured |= has_narrow_signals && source.noise > kUnknown && !source.is_copy();
    measure_spans();
    converge(kCautiousDegree);
    converge(kernels::kMaxDegree);
    disown_strays(start);
    // Each prefix that is found clears its source out of the other outputs.
    for (int round = 0; round <= scene_.size() && find_prefixes(); ++round)
        converge(kernels::kMaxDegree);
    part_by_spectra();
    if (const bool has_copies = find_copies(); part_gaussians_from_noise() || has_copies)
        converge(kernels::kMaxDegree);
    measure_spans();
    for (int round = 0; round < 3 && scene_.floor_size() == 0; ++round) {
        if (!bound_noise(noise))
            return result(true);
        converge(kernels::kMaxDegree);
        if (find_copies()) {
            measure_spans();
            find_prefixes();
            use_spectra();
            converge(kernels::kMaxDegree);
        }
    }
    return result(false);
}

/// A number does not go with a column that has wandered, nor with a clear one that lacks its ring.
void Fit::disown_strays(const Scene& start)
{
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        const bool has_lost_its_ring = source.held && start.sources[i].is_lasting_ring() &&
                                       !source.has_shape && source.noise < kSharpError / 2;
        if (has_lost_its_ring || alignment(scene_.columns.col(i), start.columns.col(i)) < 0.5) {
            source.id = -1;
            source.held = source.established = false;
        }
    }
}

void Fit::listen()
{
    combiner_.aim(scene_);
    meter_.listen(window_, scene_, combiner_);
}

void Fit::measure_spans()
{
    meter_.bands(scene_, transforms_);
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        source.span = span_in_time(meter_.spectra()[i], power_of_two(window_.length()));
        source.score_span = std::min(source.score_span, source.span);
    }
}

/// It ends with the meter on the scene as it is. At degree 0, coloured sources go by their spectra.
void Fit::converge(int degree)
{
    // A step that gains less than this is far below the error that the samples leave anyway.
    const double settled = scene_.size() * (degree == kCautiousDegree ? 4 : 0.25);
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
        choose_models(degree);
        const double gain = step();
        listen();
        if (gain < settled)
            break;
    }
}

void Fit::choose_models(int degree)
{
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        if (source.is_copy())
            continue;
        source.history = meter_.radial_sums(i);
        // Until the score's own span is measured, it may be as long as the output's.
        const double span = source.has_shape ? source.score_span : std::sqrt(source.span);
        source.score = fit_score(source.history, degree > 0 ? degree : kernels::kMaxDegree, span,
                                 window_.layout().real);
        // The best of many directions looks better by chance. And an output that lacks the power
        // of its moments holds only rounding.
        source.has_shape = (degree > 0 || !source.coloured) &&
                           source.score.evidence > 1 + scene_.size() / 8.0 &&
                           2 * source.history.energy() > source.history.count();
        source.varies = kurtosis(source.history) > 1 + kSharpError &&
                        meter_.time_cells(scene_).gain(i, source.span) > 0;
    }
}

/// A Newton step on each pair of columns. Returns the log-likelihood that it should gain.
double Fit::step()
{
    const Evidence& evidence = meter_.weigh(scene_, transforms_);
    Matrix change = Matrix::Identity(scene_.size(), scene_.size());
    double gain = 0;
    tally_leaks(scene_, [&](int i, int j) {
        const Source &first = scene_.sources[i], &second = scene_.sources[j];
        // A source's own column stays put, and its image's follows.
        const Eigen::Vector2d known(second.held || first.is_image(),
                                    first.held || second.is_image());
        Eigen::Matrix2d stiffness = evidence.stiffness_of(i, j);
        stiffness.diagonal().array() += 1 / kUnknown + 1e12 * known.array();
        const Eigen::Matrix2d covariance = stiffness.inverse();
        Eigen::Vector2cd move = covariance * evidence.pull_on(i, j);
        gain += move.dot(evidence.pull_on(i, j)).real();
        move *= std::min(1.0, kLongestStep / (move.cwiseAbs().maxCoeff() + 1e-30));
        change(i, j) = move[0];
        change(j, i) = std::conj(move[1]);
        return covariance;
    });
    for (int j = 0; j < scene_.size(); ++j) {
        const double moved = std::sqrt(change.col(j).squaredNorm() - 1);
        change.col(j) *= std::min(1.0, 2 * kLongestStep / (moved + 1e-30));
        const double level = std::max(scene_.sources[j].level, kUnknown);
        change(j, j) = std::sqrt(level);
        gain += kSamplesForSpectra * std::pow(combiner_.signal(j) * std::log(level), 2) / 4;
    }
    Matrix moved;
    set_product(moved, scene_.columns, change);
    if (moved.allFinite())
        scene_.columns = moved;
    return gain;
}

bool Fit::find_prefixes()
{
    bool any = false;
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        const bool has_ring = source.has_shape && kurtosis(source.history) < 2 - kUnknown;
        if (has_ring || source.is_copy() || (source.prefix && source.is_resolved()))
            continue;
        const auto found =
            find_prefix(meter_.outputs()[i], window_.length(),
                        source.span * std::max(kurtosis(source.history) / 2, 1.0), transforms_);
        any |= found.has_value();
        source.prefix = found;
    }
    return any;
}

/// Noise colours a spectrum too, so spectra part only tones, and the sources that nothing else
/// does.
bool Fit::use_spectra()
{
    const auto is_tonal = [&](const Source& source) {
        return source.span * 4 * kFewestIndependent > window_.count();
    };
    const long tonal = scene_.count(is_tonal);
    bool any = false;
    for (int i = 0; i < scene_.size(); ++i) {
        Source& source = scene_.sources[i];
        // Two carriers can add up to a shape of their own.
        const bool is_needed = (!source.is_resolved() && !source.has_structure()) ||
                               (is_tonal(source) && !source.held && tonal > 1);
        if (source.is_sender() && is_needed && window_.count() > kSamplesForSpectra)
            any |= source.coloured = meter_.bands(scene_, transforms_).gain(i, 1) > 0;
    }
    return any;
}

void Fit::part_by_spectra()
{
    const Scene before = scene_;
    const double likelihood = meter_.gaussian_likelihood(scene_);
    if (!use_spectra())
        return;
    turn_off_the_saddle();
    converge(0);
    converge(kernels::kMaxDegree);
    for (Source& source : scene_.sources)
        source.coloured &= source.is_resolved();
    // Lines that spill into each other's bands can lead the columns away from the covariance.
    if (meter_.gaussian_likelihood(scene_) < likelihood - kUnknown) {
        scene_ = before;
        listen();
    }
}

/// An even mixture of two spectra gives no slope, and the shape of two carriers leads just there.
void Fit::turn_off_the_saddle()
{
    for (int j = 0, i = -1; j < scene_.size(); ++j) {
        if (!scene_.sources[j].coloured || scene_.sources[j].held)
            continue;
        if (i >= 0) {
            const Complex sine = std::polar(kLongestStep / 2, window_.layout().real ? 0.0 : 1.0);
            const Vector first = scene_.columns.col(i);
            scene_.columns.col(i) += sine * scene_.columns.col(j);
            scene_.columns.col(j) -= std::conj(sine) * first;
        }
        i = j;
    }
    listen();
}

bool Fit::find_copies()
{
    std::vector<int> order(scene_.size()), better;
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return rank_of(scene_, a) < rank_of(scene_, b); });
    const Dependences dependences(window_, scene_, meter_, transforms_);
    // Mixtures look like copies until they are parted, so a window that can tell judges them anew.
    const bool can_tell = window_.count() > kSamplesForSpectra;
    const auto is_settled = [&](int i) {
        return scene_.sources[i].is_copy() && !(can_tell && scene_.sources[i].role == Role::copy);
    };
    std::vector<int> copies;
    std::copy_if(order.begin(), order.end(), std::back_inserter(copies), is_settled);
    bool has_changed = false;
    for (const int i : order) {
        if (is_settled(i))
            continue;
        Source& source = scene_.sources[i];
        const bool is_known = source.held && (source.has_structure() || !can_tell);
        Dependence found = is_known ? Dependence() : dependences.of(i, better);
        // What has no structure of its own may be a copy of copies.
        if (!is_known && !source.has_structure())
            found.echo += dependences.of(i, copies).echo;
        const bool is_trail =
            found.trail > 2 * kCopyShare * (1 - source.noise) &&
            scene_.columns.col(i).norm() < scene_.columns.colwise().norm().maxCoeff();
        const bool is_echo = found.echo > kCopyShare / (source.is_copy() ? 2 : 1);
        if (const Role role = is_trail  ? Role::trail
                              : is_echo ? Role::copy
                                        : Role::sender;
            role != source.role) {
            source = Source();
            source.role = role;
            has_changed = true;
        }
        if (source.is_copy())
            copies.push_back(i);
        else if (source.has_structure() || can_tell)
            better.push_back(i);
    }
    return has_changed;
}

/// Any rotation of Gaussians is as likely as another. If one of them can be as weak as the noise,
/// it is taken to be.
bool Fit::part_gaussians_from_noise()
{
    std::vector<int> gaussians;
    for (int i = 0; i < scene_.size(); ++i)
        if (const Source& source = scene_.sources[i];
            !source.has_structure() && !source.coloured && !source.is_copy() && !source.held)
            gaussians.push_back(i);
    if (gaussians.size() < 2)
        return false;
    auto columns = scene_.columns(Eigen::seqN(0, scene_.columns.rows()), gaussians);
    const Matrix mixed = columns;
    Eigenvectors axes(gaussians.size());
    axes.compute(mixed.adjoint().lazyProduct(mixed));
    if (axes.values().minCoeff() > kLoudest * scene_.noise)
        return false;
    columns = mixed.lazyProduct(axes.vectors());
    listen();
    return true;
}

} // namespace amlss::linear
