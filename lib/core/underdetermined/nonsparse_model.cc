// The method of Khor, Woo and Dlay: a learned mixture of Gaussians for each source.
#include "core/checks.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/local_weights.h"
#include "core/underdetermined/mixture_learner.h"
#include "core/underdetermined/newton_refiner.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr int kFrame = 1024;           // spreads the cost of an update over all components
constexpr double kMemory = 8192;       // for the priors: several syllables
constexpr double kMixingMemory = 2048; // follows a talker who turns a few degrees a second
constexpr int kMostComponents = 256;   // the work grows with their number
constexpr int kMostMixedSources = 8;   // two states each then make that many
constexpr int kWeightPasses = 4;       // before the pass that gives the outputs
constexpr int kStepsInRound = 10;      // the local weights then no longer suit the states
constexpr int kMostRounds = 7;         // more gain under 0.1 dB
constexpr double kCalmGain = 1e-3;     // nats per sample and round: the attempt has converged
constexpr int kBatch = 1024;           // samples: enough for a step that later ones correct
constexpr int kWholeSteps = 2;      // end each round, and take out what the batches left by chance
constexpr double kSpikyOdds = 0.5;  // of a source in a mixed start: nothing favours either kind
constexpr double kRareState = 0.05; // of the samples: a rarer state may be narrow by chance
constexpr double kMostlyUnproven = 0.5; // such a source may be one antenna's noise

Plan nonsparse_plan()
{
    Plan plan;
    plan.frame = kFrame;
    plan.margin = LocalWeights::kReach;
    plan.shortest_window = 4096; // fewer samples hardly show a distribution
    plan.longest_window = 20480; // some seconds of speech, in which every voice is heard
    plan.attempts = 6;           // spiky, discrete and several mixed starts
    plan.effort = 64;            // an attempt then ends well within its window
    plan.memory = kMemory;
    plan.upset_share = 0.1; // the gain of speech comes and goes
    plan.noise_floor = MixtureLearner::kLeastVariance;
    plan.lock_fit = 0.03;      // Gaussian signals stay below
    plan.rival_margin = 0.003; // the optima's gains lie close together
    plan.staleness = 0.2;      // the priors fit the syllables that they were learned on
    plan.symmetry = 0;
    plan.free_scale = true;
    return plan;
}

int states_for(int sources)
{
    int states = kMostStates;
    while (std::pow(states, sources) > kMostComponents)
        --states;
    return states;
}

/// The share of a prior's power that may be something added to one transmitter: the variance that
/// all states share, and the spread of their distances from the centre, which a sum of symbols has.
double unproven_share(const State* states, const float* weights, int count)
{
    Complex centre = 0;
    for (int q = 0; q < count; ++q)
        centre += double(weights[q]) * states[q].mean;
    double shared = HUGE_VAL, power = kTinyEnergy, radius = 0, squared_radius = 0;
    for (int q = 0; q < count; ++q) {
        if (weights[q] > kRareState)
            shared = std::min(shared, states[q].variance);
        power += weights[q] * (std::norm(states[q].mean) + states[q].variance);
        radius += weights[q] * std::abs(states[q].mean - centre);
        squared_radius += weights[q] * std::norm(states[q].mean - centre);
    }
    return (shared + std::max(squared_radius - radius * radius, 0.0)) / power;
}

class NonsparseModel : public Model
{
public:
    NonsparseModel(int antennas, int sources, bool real)
        : Model(antennas, sources, real, nonsparse_plan()), num_states_(states_for(sources)),
          learner_(antennas, sources, num_states_, real),
          mixture_(antennas, sources, num_states_, real), local_(sources, plan.longest_window),
          refiner_(antennas, sources, kFrame, real),
          scratch_(hwy::AllocateAligned<float>(mixture_scratch_size(mixture_.problem())))
    {
        sums_.features.resize(mixture_.problem().log_density.size());
    }

    void begin(const Span& window, int attempt) override
    {
        random_.seed(attempt);
        const Small start = random_mixing(measure(window), 1 - MixtureLearner::kNoiseAtStart);
        std::array<bool, kMostSources> spiky;
        for (int i = 0; i < sources; ++i) // all, then none, then some
            spiky[i] = attempt < 2 ? attempt == 0 : random_uniform() < kSpikyOdds;
        learner_.start(start, spiky);
        refiner_.restart();
        round_ = step_ = 0;
        prepare();
    }

    /// Each round settles the local weights, and then learns the rest under them.
    int refine(const Span& window) override
    {
        if (round_ == kMostRounds)
            return 0;
        if (step_ < kWeightPasses) {
            step_ = settle_weights(window, step_, 0) ? step_ + 1 : kWeightPasses;
            return window.count;
        }
        MixturePass pass = {local_.weights(0), nullptr, &sums_};
        if (step_ < kWeightPasses + kStepsInRound - kWholeSteps) {
            pass.run_stride = std::max(window.count / kBatch, 1);
            pass.first_run = (round_ * kStepsInRound + step_) % pass.run_stride;
        }
        infer(window, pass);
        learn(1, 1);
        if (++step_ == kWeightPasses + kStepsInRound) {
            const double log_likelihood = sums_.log_likelihood / std::max(sums_.count, 1.f);
            const bool calm = round_ && log_likelihood - last_log_likelihood_ < kCalmGain;
            last_log_likelihood_ = log_likelihood;
            round_ = calm ? kMostRounds : round_ + 1;
            step_ = 0;
        }
        learner_.fade_columns(
            std::min(kMixingMemory / std::max(sums_.count, 1.f), 1.0)); // as if tracked
        return window.count / pass.run_stride;
    }

    Evidence examine(const Span& window) override
    {
        settle_weights(window, 0);
        Evidence found;
        for (int first = 0; first < window.count; first += kFrame) {
            infer(window.part(first, std::min(kFrame, window.count - first)),
                  {local_.weights(first), nullptr, &sums_, discarded_.data()});
            if (first)
                found.merge(1, evidence());
            else
                found = evidence();
        }
        return found;
    }

    Evidence separate(const Span& frame, int, Outputs out) override
    {
        constexpr float kKept = float(1 - kFrame / kMemory);
        int first_weight = 0;
        fresh_persistence_ = persistence_;
        if (!persistence_.holds_for_any()) { // the usual weights serve, unless this frame differs
            local_.start(learner_.weights(), frame.count);
            infer(frame, {local_.weights(0), local_.occupancy(), &sums_, out});
            measure_persistence(kKept);
        }
        if (fresh_persistence_.holds_for_any()) {
            settle_weights(frame.part(-plan.margin, frame.count + 2 * plan.margin), kKept);
            first_weight = plan.margin;
            infer(frame, {local_.weights(first_weight), nullptr, &sums_, out});
        }
        write_local_variances(first_weight, frame.count);
        refiner_.refine(kernel_mixing_, gains_, learner_.noise(), frame, out);
        return evidence();
    }

    void track(const Span&, bool frozen) override
    {
        if (frozen || sums_.count == 0)
            return;
        refiner_.learn(1 - sums_.count / kMemory);
        learn(kMemory, kMixingMemory);
    }

    double snr(int source, const Evidence& evidence) const override
    {
        double array_gain = 0;
        for (int a = 0; a < antennas; ++a)
            array_gain += std::norm(mixing_(a, source)) / learner_.noise()[a];
        return array_gain * evidence.recovered[source] / evidence.count;
    }

    /// A prior this free can take in noise, or another transmitter. Only a spare antenna shows that
    /// it has not.
    double error(int source, const Evidence& evidence) const override
    {
        const double unproven = unproven_share(learner_.states()[source].data(),
                                               learner_.weights()[source].data(), num_states_);
        const bool shown = antennas > sources && unproven < kMostlyUnproven;
        return evidence.error(source) + (shown ? 0 : unproven);
    }

    double noise_shape() const override { return refiner_.shape(); }

private:
    void infer(const Span& span, const MixturePass& pass)
    {
        infer_mixture(mixture_.problem(), span, pass, scratch_.get());
    }

    /// For the refiner: each source's variance under the weights from sample `first_weight` on.
    void write_local_variances(int first_weight, int count)
    {
        for (int i = 0; i < sources; ++i) {
            for (int first = 0; first < count; first += kBlock) {
                double variance = 0;
                for (int q = 0; q < num_states_; ++q)
                    variance += (*local_.weights(first_weight + first))[i][q] *
                                learner_.states()[i][q].variance;
                std::fill_n(refiner_.variances()[i] + first, kBlock, float(variance));
            }
        }
    }

    /// Finds whose states persist, keeping the share `kept` of what was known.
    void measure_persistence(float kept)
    {
        fresh_persistence_ = persistence_;
        fresh_persistence_.merge(kept, local_.measure());
    }

    /// Takes one pass towards the local weights, and returns whether more passes would help.
    bool settle_weights(const Span& span, int pass, float kept)
    {
        if (!pass)
            local_.start(learner_.weights(), span.count);
        infer(span, {local_.weights(0), local_.occupancy()});
        if (!pass)
            measure_persistence(kept);
        local_.update(fresh_persistence_);
        return fresh_persistence_.holds_for_any();
    }

    void settle_weights(const Span& span, float kept)
    {
        for (int pass = 0; pass < kWeightPasses && settle_weights(span, pass, kept);)
            ++pass;
    }

    /// Online EM over the states. The curvatures are summed over a memory, in samples.
    void learn(double prior_memory, double mixing_memory)
    {
        persistence_ = fresh_persistence_;
        mixture_.differentiate(sums_.features, slopes_);
        learner_.step(slopes_, std::max(1 - sums_.count / prior_memory, 0.0),
                      std::max(1 - sums_.count / mixing_memory, 0.0));
        prepare();
    }

    void prepare()
    {
        mixing_ = learner_.mixing();
        mixture_.set(gains_, mixing_, learner_.states(), learner_.noise());
        to_table(mixing_, kernel_mixing_.entries);
    }

    Evidence evidence() const
    {
        Evidence found;
        found.count = sums_.count;
        found.log_likelihood = sums_.log_likelihood;
        PerSource energies;
        mixture_.sum_energies(sums_.features, found.xx, energies);
        for (int i = 0; i < sources; ++i) {
            found.recovered[i] = sums_.recovered[i];
            found.missed[i] =
                std::max(energies[i] - sums_.recovered[i], 0.0) + sums_.count - sums_.weight;
        }
        return found;
    }

    const int num_states_;
    MixtureLearner learner_;
    SourceMixture mixture_;
    LocalWeights local_;
    NewtonRefiner refiner_;
    hwy::AlignedFreeUniquePtr<float[]> scratch_;
    Channels discarded_{sources, kFrame + kMaxLanes};
    Mixing kernel_mixing_{antennas, sources, {}};
    MixtureSums sums_;
    MixtureSlopes slopes_;
    double last_log_likelihood_ = 0;
    LocalWeights::Persistence persistence_, fresh_persistence_;
    int round_ = 0, step_ = 0;
};
} // namespace

std::unique_ptr<Engine> make_nonsparse_engine(int num_antennas, int num_sources, bool real)
{
    in_range("num_antennas", num_antennas, 1, kMostMixtureAntennas);
    in_range("num_sources", num_sources, 1, kMostMixedSources);
    return make_blind_engine<NonsparseModel>(num_antennas, num_sources, real);
}

} // namespace amlss::underdetermined
