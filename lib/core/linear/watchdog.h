#pragma once

#include "core/channels.h"
#include "core/kernels/beamform.h"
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
    static constexpr int kProbesAtOnce = 32;

    struct Row {
        kernels::Expectation expectation;
        double room = 1;
    };

    void gather(Inputs in, size_t first, size_t count);
    void add_row(const Vector& weights, kernels::Band each, kernels::Band mean, float centre = 0,
                 float usual = 1);
    int first_alarm(int num_probes);

    const Layout layout_;
    std::vector<Row> limits_;
    std::vector<Sample> weights_;
    Channels probes_, outputs_;
    Vector floor_beam_;
    int rows_ = 0, suspect_ = 0;
    double doubt_ = 1;
    size_t interval_ = 0;
    size_t phase_ = 0; // samples into the present interval, which ends with its probe
};

} // namespace amlss::linear
