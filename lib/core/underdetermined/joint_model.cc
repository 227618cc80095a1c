// Synchronous symbols of a known constellation, each source on its own carrier.
#include "core/checks.h"
#include "core/underdetermined/alphabet_model.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/joint_kernel.h"
#include "core/underdetermined/shaped/engine.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <utility>

namespace amlss::underdetermined
{

namespace
{
constexpr int kFrame = 128;        // spreads an update's cost, and still follows a carrier
constexpr double kMemory = 512;    // costs under 0.1 dB against a known channel
constexpr int kFirstPart = 128;    // a start on so few symbols pulls in distant carriers
constexpr double kPhaseGain = 0.7; // with the next, a well damped loop
constexpr double kFrequencyGain = 0.2;
constexpr int kFirstSizes = 3; // starts take turns with so many sizes: longer ones see more sources
constexpr float kSamePoint = 1e-3f;       // constellations are often given to three or four digits
constexpr double kLargestPhaseStep = 0.3; // radians: the errors are linear no further
constexpr double kCertainSinr = 100;      // a false optimum seldom makes every symbol this clear

/// How many turns map the constellation onto itself.
int symmetry_of(const std::vector<Sample>& points)
{
    const auto is_point = [&](Sample value) {
        return std::any_of(points.begin(), points.end(),
                           [&](Sample point) { return std::abs(point - value) < kSamePoint; });
    };
    for (int order = int(points.size()); order > 1; --order) {
        const Sample turn = std::polar(1.f, float(2 * M_PI / order));
        if (std::all_of(points.begin(), points.end(),
                        [&](Sample point) { return is_point(point * turn); }))
            return order;
    }
    return 1;
}

Plan joint_plan(const std::vector<Sample>& points)
{
    Plan plan;
    plan.frame = kFrame;
    plan.margin = 0;
    plan.shortest_window = 512; // the fewest symbols that tell a false optimum from the true
    plan.longest_window = 1024; // a carrier holds its frequency this long
    plan.attempts = 24;         // in a crowded scene, most starts end in a false optimum
    plan.effort = 96;           // with less, a crowded scene stays wrong past 1,000 symbols
    plan.memory = 2 * kMemory;
    plan.upset_share = 0.6; // the gain of symbols is steady
    plan.noise_floor = kAlphabetNoiseFloor;
    plan.lock_fit = 0.35;     // signals that are no such symbols stay below
    plan.rival_margin = 0.02; // more than tracking loses against a fresh fit
    plan.symmetry = symmetry_of(points);
    return plan;
}

class JointModel : public AlphabetModel
{
public:
    /// `points` have unit power; the outputs are multiplied by `level`.
    JointModel(int antennas, int sources, bool real, const std::vector<Sample>& points, float level)
        : AlphabetModel(antennas, sources, real, joint_plan(points)), level_(level)
    {
        problem_.channel.sources = sources;
        problem_.points = points;
        scratch_ = hwy::AllocateAligned<float>(problem_.scratch_size());
        log_prior_ = -std::log(problem_.num_hypotheses());
    }

    void begin(const Span& window, int attempt) override
    {
        AlphabetModel::begin(window, attempt);
        epoch_ = window.time + window.count / 2;
        phase_.fill(0);
        frequency_.fill(0);
    }

    Evidence separate(const Span& frame, int first, Outputs out) override
    {
        detect(frame, first, out);
        for (int i = 0; level_ != 1 && i < sources; ++i)
            for (int t = first; t < frame.count; ++t)
                out[i][t] *= level_;
        return evidence();
    }

    /// The carrier loops run even when frozen: no frequency estimate holds a phase for long.
    void track(const Span& frame, bool frozen) override
    {
        const int64_t middle = frame.time + frame.count / 2;
        if (!frozen)
            learn(kMemory);
        for (int i = 0; i < sources; ++i) {
            const double error = phase_step(errors_.phase[i], i, frame.count);
            phase_[i] = std::remainder(phase_at(i, middle) + kPhaseGain * error, 2 * M_PI);
            frequency_[i] += kFrequencyGain * error / frame.count;
            if (!frozen)
                turn(i, std::polar(1.0, std::exchange(phase_[i], 0)));
        }
        epoch_ = middle;
        if (!frozen)
            prepare();
    }

    Small mixing_at(int64_t time) const override
    {
        Small turned = mixing();
        for (int i = 0; i < sources; ++i)
            turned.col(i) *= std::polar(1.0, phase_at(i, time));
        return turned;
    }

    double level() const override { return level_; }

    bool certain(const Evidence& evidence) const override
    {
        for (int i = 0; i < sources; ++i)
            if (!(evidence.recovered[i] > kCertainSinr * evidence.missed[i]))
                return false;
        return true;
    }

private:
    void infer(const Span& span) override { detect(span, 0, nullptr); }

    /// The middle of the window, so that the carriers' epoch stays where their phases are known.
    Span working_part(const Span& window) const override
    {
        const int count = std::min(window.count, kFirstPart << (stage_ + attempt_ % kFirstSizes));
        return window.part(window.count / 2 - count / 2, count);
    }

    void refine_more(const Span& span) override
    {
        const double half = span.count / 2.0;
        for (int i = 0; i < sources; ++i) // the step is that of the phase at the span's ends
            frequency_[i] += phase_step(3 * errors_.frequency[i] / half, i, span.count) / half;
    }

    void prepare() override
    {
        AlphabetModel::prepare();
        problem_.channel.gains = gains_;
        to_table(whitener_, problem_.channel.whitener);
        to_table(whitened_mixing_.adjoint(), problem_.channel.matched);
        to_table(gram_, problem_.gram);
    }

    void detect(const Span& span, int first, Outputs out)
    {
        for (int i = 0; i < sources; ++i) {
            problem_.carrier[i] = Sample(std::polar(1.0, phase_at(i, span.time)));
            problem_.carrier_step[i] = Sample(std::polar(1.0, frequency_[i]));
        }
        detect_jointly(problem_, span, first, out, scratch_.get(), moments_, errors_);
    }

    double phase_at(int source, int64_t time) const
    {
        return phase_[source] + frequency_[source] * double(time - epoch_);
    }

    /// Newton's step for a phase, from the slope over `count` symbols.
    double phase_step(double slope, int source, int count) const
    {
        return std::clamp(slope / (count * (gram_(source, source).real() + 1)), -kLargestPhaseStep,
                          kLargestPhaseStep);
    }

    const float level_;
    JointProblem problem_;
    CarrierErrors errors_;
    hwy::AlignedFreeUniquePtr<float[]> scratch_;
    int64_t epoch_ = 0;
    PerSource phase_{}, frequency_{}; ///< Radians at the epoch, and radians per symbol.
};

/// The root-mean-square size of a valid constellation.
float checked_level(const std::vector<Sample>& points, int sources, bool real)
{
    require(points.size() >= 2, "the constellation needs at least 2 points, not ", points.size());
    require(std::pow(points.size(), sources) <= kMaxJointSymbols, sources, " sources of ",
            points.size(), " points make more than ", kMaxJointSymbols,
            " joint symbols: use fewer sources or a smaller constellation");
    double energy = 0;
    for (const Sample point : points) {
        require(std::abs(point) <= kOutputLimit, "constellation points must be finite and no ",
                "larger than ", kOutputLimit, ", not ", point, ": scale them down");
        require(std::count(points.begin(), points.end(), point) == 1,
                "the constellation holds the point ", point, " twice");
        require(!real || std::abs(point.imag()) <= 1e-6f * std::abs(point),
                "real samples cannot carry the complex constellation point ", point,
                ": pass complex samples");
        energy += std::norm(Complex(point));
    }
    require(energy > 1e-20, "the constellation's points are too small: scale them up");
    return float(std::sqrt(energy / points.size()));
}
} // namespace

std::unique_ptr<Engine> make_joint_engine(int num_antennas, int num_sources,
                                          std::vector<Sample> constellation,
                                          double samples_per_symbol, double excess_bw,
                                          int lookahead, bool real)
{
    if (samples_per_symbol != 1) {
        require(!real, "above one sample per symbol the joint detector needs complex samples");
        return shaped::make_engine(num_antennas, num_sources, constellation,
                                   {samples_per_symbol, excess_bw, lookahead});
    }
    require(!lookahead, "at one sample per symbol the joint detector takes no lookahead");
    require_sizes(num_antennas, num_sources);
    const float level = checked_level(constellation, num_sources, real);
    for (Sample& point : constellation)
        point = (real ? Sample(point.real()) : point) / level;
    return make_blind_engine<JointModel>(num_antennas, num_sources, real, constellation, level);
}

} // namespace amlss::underdetermined
