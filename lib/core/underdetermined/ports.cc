#include "core/underdetermined/ports.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLeastSnr = 0.5;     // a weaker column only models the noise
constexpr double kHysteresis = 0.5;   // of that, for an active port, so that it does not flicker
constexpr double kGuessWeight = 0.9;  // a true match by signature is closer than this
constexpr double kLargestRescale = 2; // leaves the outputs' peaks within their limit

/// The factor on a source with the column `after` that continues an output with the column
/// `before`, as far as the prior leaves its phase and size open.
Sample continued_turn(const Model& model, const Column& before, const Column& after)
{
    double angle = std::arg(before.dot(after)), size = after.norm() / before.norm();
    if (model.plan.symmetry) {
        const double step = 2 * M_PI / model.plan.symmetry;
        angle = step * std::round(angle / step);
    }
    if (!model.plan.free_scale || !(size > 1 / kLargestRescale && size < kLargestRescale))
        size = 1;
    return Sample(size * Complex(std::cos(angle), model.real ? 0 : std::sin(angle)));
}
} // namespace

Ports::Ports(int antennas, int sources)
    : ports_(sources), signatures_(Small::Zero(antennas, sources))
{
    take_in_order();
}

bool Ports::any_active() const
{
    return std::any_of(ports_.begin(), ports_.end(), [](const Port& port) { return port.active; });
}

void Ports::take_in_order()
{
    for (int port = 0; port < size(); ++port)
        ports_[port] = {port, 1, ports_[port].active};
}

bool Ports::update_activity(int index, bool audible, const Model& model, const Evidence& evidence)
{
    Port& port = ports_[index];
    const bool was_active = port.active;
    port.active =
        audible && model.snr(port.source, evidence) > kLeastSnr * (was_active ? kHysteresis : 1);
    return port.active != was_active;
}

void Ports::pass_calm(const Model& model, const Evidence& evidence, int count, int64_t time)
{
    sign_new(model);
    calm_samples_ += count;
    if (calm_samples_ >= model.plan.memory)
        remember(model, evidence, time);
}

void Ports::sign_new(const Model& model)
{
    for (int port = 0; port < size(); ++port)
        if (ports_[port].active && signatures_.col(port).isZero(0))
            signatures_.col(port) = model.mixing().col(ports_[port].source);
}

void Ports::end_calm()
{
    calm_samples_ = 0;
    pending_signatures_.resize(signatures_.rows(), 0);
}

/// While a model adapts to an upset, its columns can drift from one source to another. So only
/// calm scenes are remembered, and the ports are put right when a calm begins.
void Ports::remember(const Model& model, const Evidence& evidence, int64_t time)
{
    if (!pending_signatures_.cols())
        hand_over(model, model, evidence, time);
    for (int port = 0; port < pending_signatures_.cols(); ++port)
        if (ports_[port].active)
            signatures_.col(port) = pending_signatures_.col(port);
    const Small mixing = model.mixing();
    pending_signatures_ = signatures_;
    for (int port = 0; port < size(); ++port)
        if (ports_[port].active)
            pending_signatures_.col(port) = mixing.col(ports_[port].source);
    calm_samples_ = 0;
}

void Ports::hand_over(const Model& model, const Model& successor, const Evidence& evidence,
                      int64_t time)
{
    const Small known = scaled_rows(signatures_, successor.gains());
    const Small before = scaled_rows(model.mixing_at(time), successor.gains());
    const Small after = scaled_rows(successor.mixing_at(time), successor.gains());
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostSources, kMostSources> likeness(
        size(), size());
    for (int source = 0; source < size(); ++source) {
        const bool audible = successor.snr(source, evidence) > kLeastSnr;
        for (int port = 0; port < size(); ++port) {
            // A port that has no signature yet takes what the others leave.
            const bool known_port = !known.col(port).isZero(0);
            const Column own = known_port ? known.col(port) : before.col(ports_[port].source);
            likeness(port, source) =
                audible * alignment(own, after.col(source)) * (known_port ? 1 : kGuessWeight);
        }
    }
    for (int round = 0; round < size(); ++round) { // the likeliest pair first
        int index = 0, source = 0;
        likeness.maxCoeff(&index, &source);
        likeness.row(index).setConstant(-1);
        likeness.col(source).setConstant(-1);
        Port& port = ports_[index];
        port.turn =
            continued_turn(model, before.col(port.source) / Complex(port.turn), after.col(source));
        port.source = source;
    }
}

} // namespace amlss::underdetermined
