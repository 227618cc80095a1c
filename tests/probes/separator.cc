// The separator's parts, each on plain arrays.
#include "bindings.h"

#include "core/kernels/second_order.h"
#include "core/numerics/chance.h"
#include "core/numerics/eigenvectors.h"
#include "core/runtime/roster.h"
#include "core/samples/front_end.h"
#include "core/search/pulses.h"
#include "core/search/rotation.h"
#include "core/search/subspace.h"
#include "core/sources/clock.h"
#include "core/sources/rings.h"
#include "core/track/sentry.h"
#include "core/track/tracker.h"
#include "core/track/watchdog.h"

#include <pybind11/eigen.h>

using namespace amlss;
using namespace amlss::linear;

namespace
{
std::vector<const Sample*> rows_of(const SampleArray& x, size_t first = 0)
{
    std::vector<const Sample*> rows;
    for (int row = 0; row < x.shape(0); ++row)
        rows.push_back(x.data(row, first));
    return rows;
}

/// A window of all of `x`, and what its measures need.
struct Samples {
    explicit Samples(const SampleArray& x) : window({int(x.shape(0)), 1, false})
    {
        window.load(rows_of(x).data(), x.shape(1));
        window.drop_impulses();
    }

    /// The first row, at unit power.
    kernels::Plane first()
    {
        const double amplitude = std::sqrt(window.moments()(0, 0).real());
        window.project(Matrix::Identity(window.layout().inputs(), 1) / amplitude, outputs);
        return outputs[0];
    }

    Window window;
    kernels::Planes outputs, scratch;
    Transforms transforms;
};

/// Of established sources of constant envelope, if `is_known`.
Scene scene_of(const Matrix& columns, double noise, bool is_known = true)
{
    Scene scene;
    scene.gains.setOnes(columns.rows());
    scene.noise = noise;
    Source source;
    source.established = is_known;
    source.leak = source.variance = source.floor_variance = 0;
    for (int j = 0; j < columns.cols(); ++j)
        scene.add(source, columns.col(j));
    scene.has_floor = scene.floor_size() > 0;
    return scene;
}

void bind_numerics(py::module_& module)
{
    module.def("chance_gain", chance_gain);
    module.def("chance_spread", chance_spread);
    module.def("eigenvectors", [](const Matrix& hermitian) {
        Eigenvectors axes(hermitian.rows());
        axes.compute(hermitian);
        return std::pair(RealVector(axes.values()), Matrix(axes.vectors()));
    });
    module.def("whitening", [](const Matrix& moments) {
        Matrix whitening = Matrix::Zero(moments.rows(), moments.cols());
        whiten(moments, whitening);
        return whitening;
    });
    module.def("combiner", [](const Matrix& columns, double noise) {
        Scene scene = scene_of(columns, noise);
        Combiner combiner;
        combiner.aim(scene);
        return std::tuple(combiner.weights, combiner.error, combiner.log_determinant);
    });
}

void bind_source_models(py::class_<Samples>& samples)
{
    samples.def("error_by_rings", [](Samples& s) {
        const Rings rings(s.first(), s.window.length(), false);
        return std::max(rings.error_by_edges(), rings.least_error());
    });
    samples.def("error_by_clock", [](Samples& s) {
        return error_proven_by_clock(s.first(), s.window.length(), s.transforms);
    });
    samples.def("score", [](Samples& s) {
        std::vector<Sample> lines(s.window.padded() / kernels::kLineBlock + 1);
        const RadialSums sums =
            kernels::radial_sums(s.first(), s.window.present(), s.window.padded(), lines.data());
        const Score score = fit_score(sums, kernels::kMaxDegree, 1, false);
        return py::dict("merit"_a = score.merit, "evidence"_a = score.evidence);
    });
    samples.def("prefix", [](Samples& s) -> std::optional<std::tuple<size_t, double, double>> {
        const auto prefix = find_prefix(s.first(), s.window.length(), 1, s.transforms);
        if (!prefix)
            return {};
        const Gate gate = Folder().find_gate(s.first(), s.window.length(), *prefix);
        return std::tuple(prefix->lag, prefix->period, gate.error);
    });
    samples.def("gain_by_levels", [](Samples& s) {
        s.first();
        Cells cells;
        cells.cut_time(s.outputs, 1, s.window, 1);
        return cells.gain(0, 1) / s.window.count();
    });
}

void bind_front_end(py::class_<Samples>& samples)
{
    samples.def("kept", [](Samples& s) { return s.window.count(); });
    samples.def("has_dc", [](Samples& s) { return has_line_at_zero(s.window, s.scratch); });
    samples.def("crop", [](Samples& s) {
        const Crop crop = find_crop(s.window, {}, s.scratch, s.transforms);
        std::vector<std::pair<double, double>> runs;
        for (const Crop::Run& run : crop.runs)
            runs.emplace_back(run.low, run.high);
        return std::pair(crop.decimation, runs);
    });
    samples.def("rank", [](Samples& s) { return Subspace(s.window, RealVector()).rank; });
    samples.def("rotation", [](Samples& s, int rank) {
        Matrix weights = Subspace(s.window, RealVector()).whitening(0, rank);
        rotate_to_independence(s.window, weights, s.scratch);
        return weights;
    });
    samples.def("pulses", [](Samples& s) -> std::optional<Vector> {
        const auto found = find_pulses(s.window);
        return found ? std::optional(found->column) : std::nullopt;
    });
}

/// The samples that pass before the watchdog's first alarm.
size_t watch(const SampleArray& x, const Matrix& columns, double noise)
{
    Scene scene = scene_of(columns, noise);
    Combiner combiner;
    combiner.aim(scene);
    Watchdog watchdog(x.shape(0));
    watchdog.arm(scene, combiner, 32);
    size_t count = x.shape(1);
    watchdog.watch(rows_of(x).data(), 0, count);
    return count;
}

/// The samples that pass before the sentry hears the absent column.
size_t await(const SampleArray& x, const Matrix& columns, double noise, const Vector& absent)
{
    Sentry sentry(x.shape(0));
    sentry.expect(scene_of(columns, noise), {Source(), absent});
    size_t count = x.shape(1);
    sentry.watch(rows_of(x).data(), count);
    return count;
}

/// The columns and the Doppler at the end of `x`, and how many frames did not fit.
std::tuple<Matrix, double, int> track(const SampleArray& x, const Matrix& columns, double noise)
{
    const Layout layout{int(x.shape(0)), 1, false};
    Scene scene = scene_of(columns, noise);
    Meter meter;
    Transforms transforms;
    Tracker tracker(layout, scene, meter, transforms);
    Window first(layout);
    size_t position = kShortestWindow;
    first.load(rows_of(x).data(), position);
    tracker.start(first, position);
    int misfits = 0;
    for (; position + kShortestWindow <= size_t(x.shape(1)); position += kShortestWindow) {
        tracker.aim(position, kShortestWindow);
        misfits += !tracker.judge(rows_of(x, position).data(), kShortestWindow,
                                  position + kShortestWindow, false);
        tracker.learn();
    }
    tracker.aim(position, 0);
    return {scene.columns, tracker.doppler(), misfits};
}

/// For each scene in turn, the number and the port of each of its columns.
std::vector<std::vector<std::pair<int, int>>> admit(const std::vector<Matrix>& scenes, int ports)
{
    constexpr double kNoise = 0.01;
    constexpr size_t kSamples = 4096;
    Roster roster({int(scenes[0].rows()), 1, false}, ports);
    std::vector<std::vector<std::pair<int, int>>> names;
    for (const Matrix& columns : scenes) {
        Scene scene = scene_of(columns, kNoise, false);
        const uint64_t time = (names.size() + 1) * kSamples;
        roster.admit(scene, {time, kSamples, false, 0, false, kNoise, true});
        auto& named = names.emplace_back();
        for (int i = 0; i < columns.cols(); ++i) {
            scene.sources[i].established = true;
            named.emplace_back(scene.sources[i].id, roster.member(scene.sources[i].id).port);
        }
        roster.take_attendance(scene, time - kSamples, time);
        roster.remember(scene);
    }
    return names;
}
} // namespace

void bind_separator_probes(py::module_& module)
{
    bind_numerics(module);
    py::class_<Samples> samples(module, "Samples");
    samples.def(py::init<const SampleArray&>());
    bind_source_models(samples);
    bind_front_end(samples);
    module.def("watch", watch);
    module.def("await_return", await);
    module.def("track", track);
    module.def("admit", admit);
}
