#include "core/underdetermined/shaped/ports.h"

#include "core/scoring/assignment.h"

#include <algorithm>

namespace amlss::shaped
{

namespace
{
constexpr double kCarrierWander = 5e-4; // cycles per symbol, while a transmitter is off the air
constexpr double kUnusedPort = 0.9;     // a likeness that takes the same direction, or carrier
constexpr int kClaimFrames = 8;         // rare errors need this many frames to show their rate
constexpr double kUnseenErrors = 2;     // the beam drops rivals, so it underrates its errors
} // namespace

void Ports::forget()
{
    for (Port& port : ports_)
        port.proven.reset();
}

/// Up to 1 for the direction, and 1 for the carrier.
double Ports::likeness(const Transmitter& transmitter, const Port& port) const
{
    if (!port.proven)
        return kUnusedPort;
    const double cycles =
        (transmitter.frequency - port.proven->frequency) * modulation_.period / (2 * M_PI);
    return std::norm(transmitter.column.normalized().dot(port.proven->column.normalized())) +
           1 / (1 + std::pow(cycles / kCarrierWander, 2));
}

void Ports::seat(Scene& scene) const
{
    constexpr double kept = 100, in_order = 1e-6;
    std::vector<std::vector<double>> worth(scene.size());
    for (int index = 0; index < scene.size(); ++index)
        for (int port = 0; port < int(ports_.size()); ++port) {
            const Transmitter& transmitter = scene.transmitters[index];
            worth[index].push_back(likeness(transmitter, ports_[port]) - in_order * port +
                                   (transmitter.port == port ? kept : 0));
        }
    const std::vector<int> seats =
        scene.size() ? scoring::best_assignment(worth) : std::vector<int>();
    for (int index = 0; index < scene.size(); ++index)
        scene.transmitters[index].port = seats[index];
}

void Ports::fill(const Excerpt& frame, const Follower& follower, const Reading& reading,
                 Samples& out)
{
    const Scene& scene = follower.seen();
    const Samples& residual = follower.detector().residual();
    const Matrix beams = scene.beams(), gram = beams.adjoint().lazyProduct(scene.columns());
    const std::vector<double> margins = scene.margins(modulation_.order);
    const double level = std::sqrt(modulation_.period);
    const int rows = int(residual.rows());
    out.setZero(rows, ports_.size());
    for (int index = 0; index < scene.size(); ++index) {
        const Transmitter& transmitter = scene.transmitters[index];
        const double snr = std::max(gram(index, index).real(), 1e-12);
        auto samples = out.col(transmitter.port);
        for (int a = 0; a < residual.cols(); ++a)
            add_turning(residual.col(a).data(), std::conj(beams(a, index)) * level / snr, 0, rows,
                        samples.data());
        const int count = int(frame.sound_to - frame.sound_from);
        const double noise =
            samples.segment(int(frame.sound_from - frame.start), count).squaredNorm() / count;
        add_turning(follower.detector().waves().col(index).data(),
                    std::polar(level, transmitter.phase_at(frame.start)), transmitter.frequency,
                    rows, samples.data());

        double leak = 0;
        for (int other = 0; other < scene.size(); ++other)
            if (other != index)
                leak +=
                    kUnseenErrors * std::norm(gram(index, other) / snr) * reading.variances[other];
        Port& port = ports_[transmitter.port];
        const double weight = 1. / std::min(++port.frames, kClaimFrames);
        port.frames = std::min(port.frames, kClaimFrames);
        port.noise += weight * (noise - port.noise);
        port.leak += weight * (leak - port.leak);
        port.correlation += weight * (reading.correlations[index] - port.correlation);
        if (margins[index] > kLeastMargin)
            port.proven = transmitter;
    }
    float* const parts = reinterpret_cast<float*>(out.data());
    std::transform(parts, parts + 2 * out.size(), parts, [](float part) {
        return std::abs(part) <= kOutputLimit ? part : 0.f; // only a fault gets that far
    });
}

void Ports::activate(const Scene& scene, uint64_t position, std::vector<Event>& events)
{
    for (int index = 0; index < int(ports_.size()); ++index) {
        const bool active = std::any_of(scene.transmitters.begin(), scene.transmitters.end(),
                                        [&](const Transmitter& one) { return one.port == index; });
        if (active != ports_[index].active) {
            ports_[index] = {active, ports_[index].proven};
            events.push_back({position, index, active});
        }
    }
}

void Ports::report(const Scene& scene, double scale, Status& status) const
{
    const Matrix beams = scene.beams(), columns = scene.columns();
    const std::vector<double> margins = scene.margins(modulation_.order);
    double gain = log_determinant(scene.noise + columns.lazyProduct(columns.adjoint())) -
                  log_determinant(scene.noise);
    for (int index = 0; index < scene.size(); ++index) {
        const Transmitter& transmitter = scene.transmitters[index];
        const Port& port = ports_[transmitter.port];
        const double width = 1 + modulation_.excess;
        const double in_band = width / beams.col(index).dot(transmitter.column).real();
        Claim claim{margins[index] > kLeastMargin && !scene.coasted ? Doubt::none : Doubt::poor_fit,
                    1 / (std::max(port.noise, in_band) + port.leak),
                    1 / (in_band + port.leak),
                    {float(transmitter.frequency / (2 * M_PI)), float(width / transmitter.period)}};
        report_claim(claim, transmitter.port, status);
        status.active[transmitter.port] = true;
        for (int a = 0; a < columns.rows(); ++a)
            status.mixing[a][transmitter.port] =
                Sample(columns(a, index) / (scale * std::sqrt(modulation_.period)));
        // A narrow signal also fits, with symbols that a Gaussian model would have predicted.
        gain += std::log((1 - port.correlation) / modulation_.order);
    }
    status.model_fit = gain > 0 ? float(1 - std::exp(-gain / 2)) : 0;
}

} // namespace amlss::shaped
