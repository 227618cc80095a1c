#pragma once

#include "core/channels.h"
#include "core/kernels/probes.h"
#include "core/linear/scene.h"

namespace amlss::linear
{

/// Probes a few samples at short intervals, so that a change is noticed at once even while the
/// tracker looks at few frames. It only raises suspicion: a false alarm costs one short frame.
class Watchdog
{
public:
    explicit Watchdog(const Layout& layout);

    /// Watches the scene's outputs and floor from the next sample on.
    void arm(const Scene& scene, size_t interval);
    void disarm() { rows_ = 0; }

    /// Looks at up to `count` samples. On an alarm it returns true and cuts `count` to the samples
    /// before it; it is then disarmed.
    bool watch(Inputs in, size_t& count);

    /// The last alarm was false, so what raised it gets more room.
    void forgive();

    /// A frame passed without an alarm, so that room shrinks again.
    void tighten();

    /// Lets the bands stay this much wider, for a scene that rests on few samples.
    void set_doubt(double doubt) { doubt_ = doubt; }

private:
    void add_row(const Vector& weights, kernels::Band each, kernels::Band mean, float centre = 0,
                 float usual = 1);
    void add_floor(const Subspace& subspace);
    void add_source(const Source& source, bool has_floor);
    int first_alarm(Inputs in, size_t first, int num_probes);
    void carry(Inputs in, ptrdiff_t start, size_t count);

    const Layout layout_;
    std::vector<double> rooms_; // by row
    std::vector<kernels::BeamPair> pairs_;
    std::vector<Sample> weights_;
    Channels carried_; // a probe that spans calls
    Vector floor_beam_;
    int rows_ = 0, suspect_ = 0;
    double doubt_ = 1;
    size_t interval_ = 0;
    ptrdiff_t next_probe_ = 0; // where it starts, from the next sample
};

} // namespace amlss::linear
