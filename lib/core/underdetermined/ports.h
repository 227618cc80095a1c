#pragma once

#include "core/underdetermined/model.h"

namespace amlss::underdetermined
{

struct Port {
    int source;                 ///< The model's.
    alignas(8) Sample turn = 1; ///< Keeps the port's phase when one model replaces another.
    bool active = false;
};

/// Which of a model's sources each port carries. A transmitter keeps its port and its phase when
/// one model replaces another.
class Ports
{
public:
    Ports(int antennas, int sources);

    const std::vector<Port>& all() const { return ports_; }
    bool any_active() const;

    /// Forgets which transmitter each port carried.
    void forget() { signatures_.setZero(); }

    /// Gives port k the source k, for a model that succeeds no other.
    void take_in_order();

    /// Gives each port the successor's source that is most like the one it carried. `evidence` is
    /// the successor's, and the models are compared at `time`.
    void hand_over(const Model& model, const Model& successor, const Evidence& evidence,
                   int64_t time);

    /// Lets `count` samples of a calm scene pass, up to `time`.
    void pass_calm(const Model& model, const Evidence& evidence, int count, int64_t time);
    void end_calm();

    /// A port is active if the scene is `audible` and its source stands out of the noise. Returns
    /// whether that has changed.
    bool update_activity(int index, bool audible, const Model& model, const Evidence& evidence);

private:
    int size() const { return int(ports_.size()); }
    void sign_new(const Model& model);
    void remember(const Model& model, const Evidence& evidence, int64_t time);

    std::vector<Port> ports_;
    Small signatures_; ///< Each port's column when it last carried a source in a calm scene.
    Small pending_signatures_; ///< They count once the calm has lasted. Empty after an upset.
    int64_t calm_samples_ = 0;
};

} // namespace amlss::underdetermined
