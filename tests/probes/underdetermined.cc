// The models' likelihoods and derivatives at given parameters, for tests to check.
#include "bindings.h"

#include "core/matrix.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/joint_kernel.h"
#include "core/underdetermined/newton_refiner.h"
#include "core/underdetermined/source_mixture.h"

using namespace amlss;
using namespace amlss::underdetermined;

namespace
{
using Numbers = std::vector<double>;
using NumberRows = std::vector<Numbers>;

/// Rows with the slack that kernels need.
struct Buffer {
    Buffer(int rows, int count) : rows(rows), count(count), samples(rows, count + kMaxLanes) {}
    explicit Buffer(const Rows& values) : Buffer(values.size(), values.at(0).size())
    {
        for (int row = 0; row < rows; ++row)
            std::copy_n(values[row].begin(), count, samples[row]);
    }

    Span span() const { return {advanced<const Sample>(samples.data(), rows, 0), rows, count, 0}; }

    Rows values() const
    {
        Rows result;
        for (int row = 0; row < rows; ++row)
            result.emplace_back(samples[row], samples[row] + count);
        return result;
    }

    const int rows, count;
    Channels samples;
};

Gains no_gains()
{
    Gains gains;
    gains.fill(1);
    return gains;
}

PerAntenna per_antenna(const Numbers& values)
{
    PerAntenna result{};
    std::copy(values.begin(), values.end(), result.begin());
    return result;
}

Mixing kernel_mixing(const Rows& rows)
{
    Mixing mixing{int(rows.size()), int(rows.at(0).size()), {}};
    to_table(to_matrix(rows), mixing.entries);
    return mixing;
}

void fill(Planes& planes, const NumberRows& rows)
{
    for (size_t row = 0; row < rows.size(); ++row)
        std::copy(rows[row].begin(), rows[row].end(), planes[row]);
}

py::dict probe_mixture(const Rows& x, const Rows& mixing, const NumberRows& weights,
                       const Rows& means, const NumberRows& variances, const Numbers& noise,
                       bool real)
{
    const int sources = means.size(), num_states = means.at(0).size();
    const Buffer in(x), out(sources, in.count);
    States states{};
    PerState usual{};
    for (int i = 0; i < sources; ++i) {
        for (int q = 0; q < num_states; ++q) {
            states[i][q] = {means[i][q], variances[i][q]};
            usual[i][q] = float(weights[i][q]);
        }
    }
    SourceMixture mixture(in.rows, sources, num_states, real);
    mixture.set(no_gains(), to_matrix(mixing), states, per_antenna(noise));
    const std::vector<PerState> local(in.count / kBlock + 1, usual);
    std::vector<float> scratch(mixture_scratch_size(mixture.problem()));
    MixtureSums sums;
    sums.features.resize(mixture.problem().log_density.size());
    infer_mixture(mixture.problem(), in.span(), {local.data(), nullptr, &sums, out.samples.data()},
                  scratch.data());
    Small xx;
    PerSource energies;
    mixture.sum_energies(sums.features, xx, energies);
    const auto slopes = std::make_unique<MixtureSlopes>();
    mixture.differentiate(sums.features, *slopes);

    NumberRows by_variance(sources), counts(sources);
    for (int i = 0; i < sources; ++i) {
        for (int q = 0; q < num_states; ++q) {
            by_variance[i].push_back(slopes->variance[i][q].surprise -
                                     slopes->variance[i][q].precision);
            counts[i].push_back(slopes->count[i][q]);
        }
    }
    Numbers by_noise;
    for (int a = 0; a < in.rows; ++a)
        by_noise.push_back(slopes->noise[a].surprise - slopes->noise[a].precision);
    return py::dict("log_likelihood"_a = sums.log_likelihood, "sources"_a = out.values(),
                    "mixing"_a = to_rows(slopes->mixing),
                    "means"_a = to_rows(from_table(slopes->mean, sources, num_states)),
                    "variances"_a = by_variance, "counts"_a = counts, "noise"_a = by_noise,
                    "energies"_a = energies);
}

Rows probe_newton(const Rows& x, const Rows& mixing, const Rows& start, const NumberRows& variances,
                  const Numbers& noise, double shape, bool real)
{
    const Buffer in(x), s(start);
    NewtonRefiner refiner(in.rows, s.rows, in.count, real);
    refiner.restart(shape);
    fill(refiner.variances(), variances);
    refiner.refine(kernel_mixing(mixing), no_gains(), per_antenna(noise), in.span(),
                   s.samples.data());
    return s.values();
}

py::dict probe_spectra(const Rows& x, const Rows& mixing, const NumberRows& variances, float noise)
{
    const Buffer in(x), out(variances.size(), in.count);
    Planes planes(out.rows, in.count);
    fill(planes, variances);
    SpectralSums sums;
    estimate_spectra(kernel_mixing(mixing), in.samples.data(), planes, noise, 0, in.count,
                     out.samples.data(), sums);
    return py::dict("log_likelihood"_a = sums.log_likelihood, "sources"_a = out.values(),
                    "mixing"_a = to_rows(from_table(sums.slope, in.rows, out.rows)));
}

/// The noise is white, of unit variance.
py::dict probe_symbols(const Rows& x, const Rows& mixing, const std::vector<Sample>& points,
                       const Numbers& phases, const Numbers& frequencies)
{
    const Buffer in(x), out(phases.size(), in.count);
    const Small channel = to_matrix(mixing);
    JointProblem problem;
    problem.channel.sources = out.rows;
    problem.channel.gains = no_gains();
    to_table(Small::Identity(in.rows, in.rows), problem.channel.whitener);
    to_table(channel.adjoint(), problem.channel.matched);
    to_table(inner(channel, channel), problem.gram);
    problem.points = points;
    for (int i = 0; i < out.rows; ++i) {
        problem.carrier[i] = Sample(std::polar(1.0, phases[i]));
        problem.carrier_step[i] = Sample(std::polar(1.0, frequencies[i]));
    }
    std::vector<float> scratch(problem.scratch_size());
    Moments moments;
    CarrierErrors errors{};
    detect_jointly(problem, in.span(), 0, out.samples.data(), scratch.data(), moments, errors);
    return py::dict("log_likelihood"_a = moments.log_likelihood, "sources"_a = out.values(),
                    "phases"_a = errors.phase, "frequencies"_a = errors.frequency);
}
} // namespace

void bind_underdetermined_probes(py::module_& module)
{
    module.def("mixture", probe_mixture, "x"_a, "mixing"_a, "weights"_a, "means"_a, "variances"_a,
               "noise"_a, "real"_a);
    module.def("newton", probe_newton);
    module.def("spectra", probe_spectra);
    module.def("symbols", probe_symbols);
    module.def("noise_penalty", [](double shape, bool real, float power) {
        const NoisePenalty::Terms terms = NoisePenalty(shape, real).at(power);
        return std::tuple(terms.value, terms.slope, terms.curvature);
    });
    module.def("shape_estimator", [](const std::vector<float>& powers, bool real) {
        ShapeEstimator estimator(real);
        for (const float power : powers)
            estimator.add(power);
        return estimator.shape();
    });
    module.def("noise_shape", [](const Engine& engine) {
        return dynamic_cast<const BlindEngine&>(engine).model().noise_shape();
    });
}
