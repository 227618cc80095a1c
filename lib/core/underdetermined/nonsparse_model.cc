// The method of Khor, Woo and Dlay: a learned mixture of Gaussians for each source.
#include "core/checks.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/local_weights.h"
#include "core/underdetermined/newton_refiner.h"
#include "core/underdetermined/source_mixture.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr int kFrame = 1024;            // spreads the cost of an update over all components
constexpr double kMemory = 8192;        // for the priors: several syllables
constexpr double kMixingMemory = 2048;  // follows a talker who turns a few degrees a second
constexpr int kMostComponents = 256;    // the work grows with their number
constexpr int kMostMixedSources = 8;    // two states each then make that many
constexpr int kWeightPasses = 4;        // before the pass that gives the outputs
constexpr int kStepsInRound = 10;       // the local weights then no longer suit the states
constexpr int kMostRounds = 7;          // more gain under 0.1 dB
constexpr double kCalmGain = 1e-3;      // nats per sample and round: the attempt has converged
constexpr double kStep = 0.6;           // all parameters move at once, and their effects overlap
constexpr double kLargestTurn = 0.2;    // radians: the likelihood is quadratic no further
constexpr double kLargestRatio = 2;     // of a variance's change, for the same reason
constexpr double kNoiseAtStart = 0.05;  // of an antenna's power: smooths the likelihood
constexpr double kHandedShare = 0.05;   // of the sources' floors in one step: the states keep pace
constexpr double kWhiteEnough = 0.95;   // of white noise, that the columns must be able to make
constexpr double kLeastVariance = 1e-4; // float sums resolve no narrower component
constexpr double kLeastWeight = 0.01;   // a state that dies out cannot come back

Plan nonsparse_plan()
{
    Plan plan;
    plan.frame = kFrame;
    plan.margin = LocalWeights::kReach;
    plan.shortest_window = 4096;
    plan.longest_window = 20480;
    plan.attempts = 6;
    plan.effort = 128;
    plan.memory = kMemory;
    plan.upset_share = 0.1;
    plan.noise_floor = kLeastVariance;
    plan.lock_fit = 0.03;
    plan.rival_margin = 0.003;
    plan.staleness = 0.2;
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

/// Moves a variance towards its fixed point. `precision` gathers the curvature.
double stepped_variance(double variance, const MixtureSlopes::OfVariance& slope, double kept,
                        double& precision)
{
    precision = kept * precision + slope.precision;
    const double ratio = 1 + (slope.surprise - slope.precision) / (precision + 1e-3);
    return std::max(variance * std::pow(std::clamp(ratio, 1 / kLargestRatio, kLargestRatio), kStep),
                    kLeastVariance);
}

class NonsparseModel : public Model
{
public:
    NonsparseModel(int antennas, int sources, bool real)
        : Model(antennas, sources, real, nonsparse_plan()), num_states_(states_for(sources)),
          mixture_(antennas, sources, num_states_, real), local_(sources, plan.longest_window),
          refiner_(antennas, sources, kFrame, real),
          scratch_(hwy::AllocateAligned<float>(
              mixture_scratch_size(mixture_.problem().components, mixture_.coordinates())))
    {
        sums_.features.resize(mixture_.problem().log_density.size());
    }

    void begin(const Span& window, int attempt) override
    {
        random_.seed(attempt);
        mixing_ = random_mixing(measure(window), 1 - kNoiseAtStart);
        noise_.fill(kNoiseAtStart);
        for (int i = 0; i < sources; ++i) {
            const double power = mixing_.col(i).squaredNorm() / column_power();
            mixing_.col(i) /= std::sqrt(power);
            column_information_[i].setZero(antennas, antennas);
            const bool spiky = attempt < 2 ? attempt == 0 : random_uniform() < 0.5;
            for (int q = 0; q < num_states_; ++q) {
                states_[i][q] = spiky ? spiky_state(q, power) : discrete_state(q, power);
                weights_[i][q] = 1.f / num_states_;
            }
        }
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
        infer(window, 0, &sums_, nullptr);
        learn(1, 1);
        if (++step_ == kWeightPasses + kStepsInRound) {
            const double log_likelihood = sums_.log_likelihood / std::max(sums_.count, 1.f);
            const bool calm = round_ && log_likelihood - last_log_likelihood_ < kCalmGain;
            last_log_likelihood_ = log_likelihood;
            round_ = calm ? kMostRounds : round_ + 1;
            step_ = 0;
        }
        for (int i = 0; i < sources; ++i) // as if tracking had gathered it
            column_information_[i] *= std::min(kMixingMemory / window.count, 1.0);
        return window.count;
    }

    Evidence examine(const Span& window) override
    {
        settle_weights(window, 0);
        Evidence found;
        for (int first = 0; first < window.count; first += kFrame) {
            infer(window.part(first, std::min(kFrame, window.count - first)), first, &sums_,
                  discarded_.data());
            if (first)
                found.merge(1, evidence());
            else
                found = evidence();
        }
        return found;
    }

    Evidence separate(const Span& frame, int, Outputs out) override
    {
        settle_weights(frame.part(-plan.margin, frame.count + 2 * plan.margin),
                       float(1 - kFrame / kMemory));
        infer(frame, plan.margin, &sums_, out);
        for (int i = 0; i < sources; ++i) {
            for (int first = 0; first < frame.count; first += kBlock) {
                double variance = 0;
                for (int q = 0; q < num_states_; ++q)
                    variance +=
                        (*local_.weights(plan.margin + first))[i][q] * states_[i][q].variance;
                std::fill_n(refiner_.variances()[i] + first, kBlock, float(variance));
            }
        }
        refiner_.refine(kernel_mixing_, gains_, noise_, frame, out);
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
            array_gain += std::norm(mixing_(a, source)) / noise_[a];
        return array_gain * evidence.recovered[source] / evidence.count;
    }

    double noise_shape() const override { return refiner_.shape(); }

private:
    /// Every column keeps this squared length, which leaves the sources near unit power.
    double column_power() const { return double(antennas) / sources; }

    /// Variances a factor of six apart, as speech has them.
    State spiky_state(int q, double power) const
    {
        return {0, power * num_states_ * 5 * std::pow(6, q) / (std::pow(6, num_states_) - 1)};
    }

    /// Means spread around the ring or along the line, as symbols have them.
    State discrete_state(int q, double power) const
    {
        const Complex place = real ? Complex(1.2 * (2.0 * q / (num_states_ - 1) - 1))
                                   : std::polar(0.85, 2 * M_PI * q / num_states_);
        return {std::sqrt(power) * place, 0.3 * power};
    }

    /// `first` is the place of `span` among the local weights.
    void infer(const Span& span, int first, MixtureSums* sums, Outputs out)
    {
        infer_mixture(mixture_.problem(), span, local_.weights(first), local_.occupancy(first),
                      sums, out, scratch_.get());
    }

    /// Takes one pass towards the local weights, and returns whether more passes would help. The
    /// first also finds whose states persist, keeping the share `kept` of what was known.
    bool settle_weights(const Span& span, int pass, float kept)
    {
        if (!pass)
            local_.start(weights_, span.count);
        infer(span, 0, nullptr, nullptr);
        if (!pass) {
            fresh_persistence_ = persistence_;
            fresh_persistence_.merge(kept, local_.measure());
        }
        local_.update(fresh_persistence_);
        return fresh_persistence_.holds_for_any();
    }

    void settle_weights(const Span& span, float kept)
    {
        for (int pass = 0; pass < kWeightPasses && settle_weights(span, pass, kept);)
            ++pass;
    }

    /// Online EM over the states, with a natural-gradient step for its M-step: the slopes are the
    /// last span's, and the curvatures are summed over a memory, in samples.
    void learn(double prior_memory, double mixing_memory)
    {
        const double kept = std::max(1 - sums_.count / prior_memory, 0.0);
        persistence_ = fresh_persistence_;
        mixture_.differentiate(sums_.features, slopes_);
        for (int i = 0; i < sources; ++i) {
            turn_column(i, std::max(1 - sums_.count / mixing_memory, 0.0));
            move_states(i, kept);
        }
        move_noise(kept);
        if (sources > antennas) {
            hand_floors_to_noise(kHandedShare * (1 - kept));
            centre_sources();
        }
        prepare();
    }

    /// The states carry a source's scale and phase, so the step is across the column.
    void turn_column(int source, double kept)
    {
        Small& gathered = column_information_[source];
        gathered = kept * gathered + slopes_.column_information[source];
        Small information = gathered;
        information.diagonal().array() += 1;
        const Small covariance = inverse(information);
        const Column column = mixing_.col(source), along = covariance.lazyProduct(column);
        Column change = covariance.lazyProduct(slopes_.mixing.col(source));
        change -= along * (column.dot(change) / column.dot(along));
        change *= kStep / std::max(1.0, kStep * change.norm() / (kLargestTurn * column.norm()));
        mixing_.col(source) = (column + change).normalized() * std::sqrt(column_power());
    }

    void move_states(int source, double kept)
    {
        double count = 1e-9;
        for (int q = 0; q < num_states_; ++q)
            count += slopes_.count[source][q];
        for (int q = 0; q < num_states_; ++q) {
            State& state = states_[source][q];
            double& precision = state_precision_[source][q];
            state.variance =
                stepped_variance(state.variance, slopes_.variance[source][q], kept, precision);
            state.mean += kStep * slopes_.mean[source][q] / (precision + 1);
            const double weight =
                kLeastWeight + (1 - num_states_ * kLeastWeight) * slopes_.count[source][q] / count;
            weights_[source][q] = float(kept * weights_[source][q] + (1 - kept) * weight);
        }
    }

    /// With more sources than antennas the noises cannot be told from the sources, so they stay
    /// equal.
    void move_noise(double kept)
    {
        MixtureSlopes::OfVariance pooled{};
        for (int a = 0; a < antennas; ++a) {
            pooled.surprise += slopes_.noise[a].surprise;
            pooled.precision += slopes_.noise[a].precision;
        }
        for (int a = 0; a < antennas; ++a)
            noise_[a] = stepped_variance(noise_[a], sources > antennas ? pooled : slopes_.noise[a],
                                         kept, noise_precision_[a]);
    }

    /// Where the columns' a a^H add up to white noise, a variance that all states share could as
    /// well
    /// be noise, and the likelihood cannot tell. Sources seldom have such a floor, so it is noise.
    void hand_floors_to_noise(double share)
    {
        const Small gram = inner(mixing_, mixing_);
        Small overlaps = gram.cwiseAbs2().cast<Complex>();
        overlaps.diagonal() *= 1 + kLeastVariance;
        const Small parts = product(inverse(overlaps), gram.diagonal());
        if (parts.real().sum() * column_power() < kWhiteEnough * antennas)
            return;
        double handed = HUGE_VAL;
        for (int i = 0; i < sources; ++i)
            for (int q = 0; q < num_states_ && parts(i, 0).real() > 0; ++q)
                handed = std::min(handed, share * (states_[i][q].variance - kLeastVariance) /
                                              parts(i, 0).real());
        for (int a = 0; a < antennas; ++a)
            noise_[a] += handed;
        for (int i = 0; i < sources; ++i)
            for (int q = 0; q < num_states_; ++q)
                states_[i][q].variance -= handed * parts(i, 0).real();
    }

    /// Removes the part of the sources' means that the antennas cannot see.
    void centre_sources()
    {

        Small means = Small::Zero(sources, 1);
        for (int i = 0; i < sources; ++i)
            for (int q = 0; q < num_states_; ++q)
                means(i, 0) += double(weights_[i][q]) * states_[i][q].mean;
        const Small seen =
            inner(mixing_, product(inverse(outer(mixing_, mixing_)), product(mixing_, means)));
        for (int i = 0; i < sources; ++i)
            for (int q = 0; q < num_states_; ++q)
                states_[i][q].mean += seen(i, 0) - means(i, 0);
    }

    void prepare()
    {
        mixture_.set(gains_, mixing_, states_, noise_);
        to_table(mixing_, kernel_mixing_.entries);
    }

    Evidence evidence() const
    {
        Evidence found;
        found.count = sums_.count;
        found.log_likelihood = sums_.log_likelihood;
        found.xx = mixture_.scatter(sums_.features);
        for (int i = 0; i < sources; ++i) {
            found.recovered[i] = sums_.recovered[i];
            found.missed[i] = sums_.missed[i] + sums_.count - sums_.weight;
        }
        return found;
    }

    const int num_states_;
    SourceMixture mixture_;
    LocalWeights local_;
    NewtonRefiner refiner_;
    hwy::AlignedFreeUniquePtr<float[]> scratch_;
    std::array<Small, kMostSources> column_information_;
    Table<double, kMostSources, kMostStates> state_precision_{};
    PerAntenna noise_precision_{};
    Channels discarded_{sources, kFrame + kMaxLanes};
    Mixing kernel_mixing_{antennas, sources, {}};
    MixtureSums sums_;
    MixtureSlopes slopes_;
    States states_{};
    PerState weights_{};
    PerAntenna noise_{};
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
