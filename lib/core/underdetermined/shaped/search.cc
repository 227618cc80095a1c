#include "core/underdetermined/shaped/search.h"

#include "core/underdetermined/shaped/lines.h"

#include <algorithm>

namespace amlss::shaped
{

namespace
{
constexpr int kPathsPerPoint = 8; // while the scene is rough, a wider beam only costs time
constexpr int kGuesses = 3;       // the clearest line may be what is left of a known transmitter
constexpr int kTrialRounds = 4;   // tell a good guess from a bad one
constexpr int kFullRounds = 16;   // settle all but a false scene
constexpr int kRepairs = 4;       // of a scene that is not proven
constexpr double kLongStep = 1.5; // uncertain symbols follow the scene, so plain steps fall short
constexpr double kLeftOver = 0.1; // of a guess's power, which the noise keeps in any case
constexpr int kPassesPerScan = 4; // what a scan for lines costs

// In nats per symbol period.
constexpr double kNear = 0.3;      // a misfit below it is linear in the corrections
constexpr double kSettled = 0.003; // a misfit that is not worth another round
constexpr double kChance = 0.05;   // two draws of the symbols differ by up to this
constexpr double kSetback = 0.2;   // the first few of a crowd may fit this much worse than none
} // namespace

Reading Search::read(Scene& scene)
{
    ++passes_;
    return detector_.read(*excerpt_, scene, kPathsPerPoint * modulation_.order);
}

Reading Search::cancel_softly(Scene& scene)
{
    const Reading reading = read(scene);
    detector_.soften(*excerpt_, scene);
    return reading;
}

/// By stochastic expectation-maximisation.
Search::Fit Search::refined(Scene scene, int rounds)
{
    Reading reading;
    for (int round = 0; round < rounds; ++round) {
        reading = read(scene);
        const double gain = log_determinant(scene.noise) - log_determinant(reading.noise);
        correct(scene, reading, reading.misfit < kNear ? kLongStep : 1, modulation_);
        if (reading.misfit < kSettled && std::abs(gain) < kChance / 2)
            break;
    }
    return {scene, reading.likelihood};
}

/// With the best of the transmitters that show in what the scene leaves.
std::optional<Search::Fit> Search::enlarged(Scene scene)
{
    const Matrix noise = cancel_softly(scene).noise;
    passes_ += kPassesPerScan;
    std::optional<Fit> best;
    for (const Transmitter& guess : find_lines(*excerpt_, detector_.residual(), noise, modulation_,
                                               kGuesses, ++seed_, transforms_)) {
        Scene trial = scene;
        trial.transmitters.push_back(guess);
        const double share = whitener_of(scene.noise).lazyProduct(guess.column).squaredNorm();
        trial.noise -= std::min(1., (1 - kLeftOver) / share) *
                       guess.column.lazyProduct(guess.column.adjoint());
        const Fit fit = refined(trial, kTrialRounds);
        if (!detector_.is_repetition(fit.scene, scene.size()) &&
            (!best || fit.likelihood > best->likelihood))
            best = fit;
    }
    if (best)
        best = retuned(refined(best->scene, kFullRounds));
    return best;
}

/// Puts stand-ins on their true carriers, which show once the others are cancelled.
Search::Fit Search::retuned(Fit fit)
{
    constexpr int most_sweeps = 3;
    const int size = uses_stand_ins(modulation_) ? fit.scene.size() : 0;
    for (int turn = 0, unchanged = 0; unchanged < size && turn < most_sweeps * size; ++turn) {
        const int index = turn % size;
        ++unchanged;
        cancel_softly(fit.scene);
        const Samples alone = detector_.alone(*excerpt_, fit.scene, index);
        const auto moved = other_carrier(*excerpt_, alone, detector_.covariance(*excerpt_, alone),
                                         modulation_, fit.scene.transmitters[index], transforms_);
        if (!moved)
            continue;
        Scene trial = fit.scene;
        trial.transmitters[index] = *moved;
        if (const Fit other = refined(trial, kTrialRounds); other.likelihood > fit.likelihood) {
            fit = refined(other.scene, kFullRounds);
            unchanged = 0;
        }
    }
    return fit;
}

/// The best of the scenes on the way, as transmitters are added.
Search::Fit Search::grown(Fit fit)
{
    Fit best = fit;
    while (fit.scene.size() < most_ && fit.likelihood > best.likelihood - kSetback) {
        const std::optional<Fit> larger = enlarged(fit.scene);
        if (!larger)
            break;
        fit = *larger;
        if (fit.likelihood > best.likelihood + kChance)
            best = fit;
    }
    return best;
}

/// Without the transmitters that explain nothing.
Search::Fit Search::pruned(Fit fit)
{
    for (int index = fit.scene.size() - 1; index >= 0; --index) {
        if (fit.scene.margins(modulation_.order)[index] > kLeastMargin)
            continue;
        Scene fewer = fit.scene;
        fewer.remove(index);
        if (const Fit trial = refined(fewer, kTrialRounds);
            trial.likelihood > fit.likelihood - kChance)
            fit = trial;
    }
    return fit;
}

std::optional<Scene> Search::improve(const Excerpt& excerpt, const Scene& known)
{
    excerpt_ = &excerpt;
    passes_ = 0;
    const Fit held = refined(known, kFullRounds);
    Fit best = grown(retuned(pruned(held)));
    for (int repair = 0; repair < kRepairs && !best.scene.is_proven(modulation_.order); ++repair) {
        // First start afresh, and then without each transmitter in turn.
        Scene fewer = best.scene;
        fewer.remove(repair % fewer.size());
        while (!repair && fewer.size())
            fewer.remove(0);
        if (const Fit trial = grown(refined(fewer, kTrialRounds));
            trial.likelihood > best.likelihood + kChance)
            best = trial;
    }
    best = pruned(best);
    if (best.scene.size() < known.size() || best.likelihood > held.likelihood + kChance)
        return best.scene;
    return {};
}

} // namespace amlss::shaped
