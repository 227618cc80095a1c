#include "core/underdetermined/shaped/follower.h"

namespace amlss::shaped
{

namespace
{

constexpr double kGain = 0.6;          // of a frame's corrections: with the next two, damped loops
constexpr double kFrequencyGain = 0.3; // of the phase's step, spread over the frame
constexpr double kClockGain = 0.05;    // likewise; clocks are far steadier than carriers
constexpr double kOffsetGain = 0.1;    // DC is steady, and one frame shows it poorly
constexpr double kTolerated = 0.15;    // nats for each transmitter; chance gives a tenth of it
constexpr int kMostRounds = 6;         // for a frame whose misfit is larger
constexpr double kUpset = 0.7;         // nats: the noise has doubled in one direction
constexpr int kLongestCoast = 2;       // frames: a burst of noise may straddle two
} // namespace

Reading Follower::read(const Excerpt& frame, bool frozen)
{
    Reading reading = detector_.read(frame, seen_, Trellis::kWidest);
    reading.offset *= kOffsetGain;
    for (Correction& correction : reading.corrections) {
        correction.period = 0;
        if (frozen)
            correction.column.setZero();
    }
    return reading;
}

Reading Follower::follow(const Excerpt& frame, Scene& scene, bool frozen)
{
    const bool backwards = scene.size() && scene.transmitters[0].instant > frame.to;
    for (Transmitter& transmitter : scene.transmitters)
        transmitter.move_to(frame.centre());
    seen_ = scene;
    Reading reading = read(frame, frozen);
    const auto rise = [&] { return log_determinant(reading.noise) - log_determinant(seen_.noise); };
    const auto unsettled = [&] {
        return scene.size() &&
               (reading.misfit > kTolerated * scene.size() || std::abs(rise()) > kUpset);
    };
    upset_ = rise() > kUpset;
    for (int round = 1; round < kMostRounds && unsettled(); ++round) {
        correct(seen_, reading, 1, modulation_);
        reading = read(frame, frozen);
    }
    detector_.soften(frame, seen_);

    const int order = modulation_.order;
    if (upset_ && scene.coasted < kLongestCoast && scene.is_proven(order) &&
        !seen_.is_proven(order))
        ++scene.coasted;
    else
        scene = steered(scene, reading, double(frame.to - frame.from) * (backwards ? -1 : 1));
    return reading;
}

/// The scene for the next frame. `predicted` came from the one `stride` samples before.
Scene Follower::steered(const Scene& predicted, Reading reading, double stride) const
{
    Scene next = seen_;
    next.coasted = 0;
    for (Correction& correction : reading.corrections)
        correction.frequency = 0;
    correct(next, reading, kGain, modulation_);
    next.noise = kGain * reading.noise + (1 - kGain) * seen_.noise;
    for (int index = 0; index < next.size(); ++index) {
        const Transmitter& before = predicted.transmitters[index];
        Transmitter& after = next.transmitters[index];
        const double turn = std::remainder(after.phase - before.phase_at(after.instant), 2 * M_PI);
        const double delay = std::remainder(after.instant - before.instant, before.period);
        if (after.frequency == before.frequency) // else the frame itself has shown it
            after.frequency += kFrequencyGain * turn / stride;
        after.period += kClockGain * delay * before.period / stride;
    }
    return next;
}

} // namespace amlss::shaped
