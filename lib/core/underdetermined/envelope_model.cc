// Sources of constant envelope. The channel is learned from single samples; the outputs also use
// what each source's neighbouring samples say of its phase.
#include "core/checks.h"
#include "core/underdetermined/alphabet_model.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/filter_kernel.h"
#include "core/underdetermined/ring_quadrature.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr int kFrame = 512;              // enough to measure a source's spectrum
constexpr int kReach = 4;                // neighbours on each side that predict a sample
constexpr int kContextPasses = 3;        // each resolves ambiguities that the last one left
constexpr int kMargin = 16;              // covers the reach of all passes
constexpr double kMemory = 4096;         // rings say less per sample than symbols do
constexpr int kFirstPart = 512;          // the fewest samples on which the true optimum stands out
constexpr double kLeastDoubt = 0.06;     // of a prediction: neighbours' errors are not independent
constexpr double kLeastCertainty = 1e-9; // keeps the pull finite where every mean is zero
constexpr int kGuidedPaths = 64; // per surplus source, once neighbours have narrowed the phases
constexpr int kRoughPaths = 16;  // the same, for the passes that only feed the next prediction

/// By the number of sources beyond the antennas, whose phases must be swept.
constexpr int kPaths[] = {16, 64, 512};

Plan envelope_plan()
{
    Plan plan;
    plan.frame = kFrame;
    plan.margin = kMargin;
    plan.shortest_window = 2048; // enough to judge a start
    plan.longest_window = 4096;  // as much as tracking remembers
    plan.attempts = 6;           // most starts find the true optimum
    plan.effort = 20;            // an attempt then lasts about as long as its window
    plan.memory = kMemory;
    plan.upset_share = 0.6; // the gain of constant envelopes is steady
    plan.noise_floor = kAlphabetNoiseFloor;
    plan.lock_fit = 0.15;     // pulse-shaped signals stay below
    plan.rival_margin = 0.01; // more than tracking loses against a fresh fit
    plan.symmetry = 0;
    return plan;
}

/// Writes the pull on each of the samples of `s` but the `kReach` at either end, and returns the
/// precision of the prediction. `s` holds posterior means of a source of unit power.
double predict_from_neighbours(const Sample* s, int count, double usable, Sample* pull)
{
    constexpr int kTaps = 2 * kReach + 1;
    std::array<Complex, kTaps> lagged;
    for (int lag = 0; lag < kTaps; ++lag)
        lagged[lag] = Complex(correlate(s, count - lag, lag)) / usable;
    const double certainty = lagged[0].real() + kLeastCertainty;
    lagged[0] += kLeastDoubt;
    Small covariance(kTaps, kTaps);
    for (int row = 0; row < kTaps; ++row)
        for (int column = 0; column < kTaps; ++column)
            covariance(row, column) =
                row < column ? std::conj(lagged[column - row]) : lagged[row - column];
    // A row of the inverse predicts one sample from the others. A posterior mean is its source
    // times `certainty`, plus an error.
    const Small precision = inverse(covariance);
    const double unpredicted = 1 / precision(kReach, kReach).real();
    const double predicted = (lagged[0].real() - unpredicted) / (certainty * certainty);
    const double doubt = std::max(1 - predicted, 1 - certainty + kLeastDoubt);
    std::array<Sample, kTaps> taps;
    for (int tap = 0; tap < kTaps; ++tap)
        taps[tap] = Sample(-precision(kReach, tap) * unpredicted / (certainty * doubt));
    taps[kReach] = 0;
    filter(s, count - 2 * kReach, taps.data(), kTaps, pull + kReach);
    return std::max(1 / doubt, 1.0);
}

class EnvelopeModel : public AlphabetModel
{
public:
    EnvelopeModel(int antennas, int sources)
        : AlphabetModel(antennas, sources, false, envelope_plan()),
          blind_(sources, kPaths[surplus()]),
          guided_(sources, std::max(kPaths[0], kGuidedPaths * surplus())),
          rough_(sources, std::max(kPaths[0], kRoughPaths * surplus())),
          scratch_(hwy::AllocateAligned<float>(blind_.problem().scratch_size())),
          means_(sources, kPadded), pulls_(sources, kPadded)
    {
    }

    Evidence separate(const Span& frame, int, Outputs out) override
    {
        const Span wide = frame.part(-kMargin, frame.count + 2 * kMargin);
        infer_on_rings(blind_.problem(), wide, means_.data(), scratch_.get(), moments_);
        Evidence found = evidence();
        for (int pass = 0; found.count > 0 && pass < kContextPasses; ++pass) {
            PerSource precision;
            for (int i = 0; i < sources; ++i)
                precision[i] =
                    predict_from_neighbours(means_[i], wide.count, found.count, pulls_[i]);
            RingQuadrature& paths = pass + 1 < kContextPasses ? rough_ : guided_;
            paths.fit(gains_, whitener_, whitened_mixing_, precision);
            estimate_on_rings(paths.problem(), wide, pulls_.data(), means_.data(), scratch_.get());
        }
        // Neighbours make a wrong model sure of itself, so they count only where it fits.
        for (int i = 0; fit(found) > plan.lock_fit && i < sources; ++i) {
            found.recovered[i] = correlate(means_[i], wide.count, 0).real();
            found.missed[i] = std::max(2 * found.count - moments_.weight - found.recovered[i], 0.0);
        }
        for (int i = 0; i < sources; ++i)
            std::copy_n(means_[i] + kMargin, frame.count, out[i]);
        return found;
    }

    /// The rings say nothing of a column's phase, so it is held where it was.
    void track(const Span&, bool frozen) override
    {
        if (frozen)
            return;
        const Small before = mixing_;
        learn(kMemory);
        for (int i = 0; i < sources; ++i)
            turn(i, std::polar(1.0, std::arg(mixing_.col(i).dot(before.col(i)))));
        prepare();
    }

private:
    static constexpr int kPadded = kFrame + 2 * kMargin + 2 * kMaxLanes;

    int surplus() const { return std::max(sources - antennas, 0); }

    void infer(const Span& span) override
    {
        infer_on_rings(blind_.problem(), span, nullptr, scratch_.get(), moments_);
    }

    Span working_part(const Span& window) const override
    {
        return window.part(0, std::min(window.count, kFirstPart << (2 * stage_ + attempt_ % 2)));
    }

    void prepare() override
    {
        AlphabetModel::prepare();
        PerSource unit;
        unit.fill(1);
        blind_.fit(gains_, whitener_, whitened_mixing_, unit);
        log_prior_ = blind_.log_scale();
    }

    RingQuadrature blind_, guided_, rough_;
    hwy::AlignedFreeUniquePtr<float[]> scratch_;
    Channels means_, pulls_;
};
} // namespace

std::unique_ptr<Engine> make_constant_envelope_engine(int num_antennas, int num_sources, bool real)
{
    require_sizes(num_antennas, num_sources);
    require(!real, "only complex samples have an envelope: pass the analytic signal, or choose ",
            "the method \"nonsparse\" or \"spectral\"");
    const int most = num_antennas + int(std::size(kPaths)) - 1;
    require(num_sources <= most, "constant envelopes tell at most ", most, " sources apart on ",
            num_antennas, " antennas, not ", num_sources, ": lower num_sources or add antennas");
    return make_blind_engine<EnvelopeModel>(num_antennas, num_sources);
}

} // namespace amlss::underdetermined
