#include "core/rules/rule_engine.h"

#include "core/channels.h"
#include "core/checks.h"
#include "core/rules/assessment.h"

#include <algorithm>

namespace amlss
{

namespace
{
using rules::SmallMatrix;

constexpr int kStartSamples = 256;      // fix the subspace to within 0.1 dB at an SNR of 0 dB
constexpr double kGrowthPerFrame = 2.5; // nepers: the most that W may grow between two checks
constexpr double kLongestFrame = 1024;  // samples; rarer checks would save nothing
constexpr double kLargestGain = 1e4;    // of W on the input's level: more only amplifies rounding
constexpr int kFramesPerInverse = 64;   // rounding parts W from A's inverse far more slowly
constexpr int kRecentSamples = 2048;    // judge the SINR to about 0.5 dB
constexpr double kPrimingSteps = 150;   // over the rate: 16-QAM leaves an even mixture in time
constexpr double kLongestPriming = 1 << 20; // samples; bounds the wait at a tiny rate
constexpr double kMostScaleOctaves = 8;  // of W from its scale; its squares stay far within a float
constexpr double kLargestExponent = 126; // of a float whose inverse is normal too

class SampleRule final : public RuleEngine
{
public:
    SampleRule(Rule rule, int num_antennas, int num_sources, bool real, double learning_rate,
               const Rows& initial_mixing, const std::string& score)
        : RuleEngine(num_antennas, num_sources), real_(real), singular_(num_sources),
          snapshots_(num_antennas, kStartSamples), recent_x_(num_antennas, kRecentSamples),
          recent_y_(num_sources, kRecentSamples)
    {
        require_linear_sizes(num_antennas, num_sources);
        require(score == "sub_gaussian" || score == "super_gaussian",
                "score must be \"sub_gaussian\" (PSK, QAM, FM) or \"super_gaussian\" (speech, "
                "spiky signals), not \"",
                score, "\"");
        const bool no_residual = rule == Rule::tracking_amlss && num_antennas == num_sources;
        state_.rule = no_residual ? Rule::amlss : rule;
        state_.score = score == "sub_gaussian" ? Score::sub_gaussian : Score::super_gaussian;
        state_.num_antennas = num_antennas;
        state_.num_sources = num_sources;
        set_learning_rate(learning_rate);
        if (!initial_mixing.empty()) {
            const SmallMatrix mixing =
                checked("initial_mixing", initial_mixing, num_antennas, num_sources);
            initial_demixing_ = singular_.pseudo_inverse(mixing.adjoint()).adjoint();
            require(rules::product(initial_demixing_, mixing).trace().real() > num_sources - 0.5,
                    "the columns of initial_mixing must be independent, or no rule can part them");
        }
        reset();
    }

    void set_learning_rate(double rate) override
    {
        state_.learning_rate = learning_rate_ = in_range("learning_rate", rate, 0, 1);
        until_check_ = std::min(until_check_, frame());
    }
    double learning_rate() const override { return learning_rate_; }

    void reset() override
    {
        stop();
        if (initial_demixing_.size())
            start(initial_demixing_);
    }

    void set_demixing(const Rows& weights) override
    {
        start(checked("demixing", weights, num_sources(), num_antennas()));
    }

    Status status() const override
    {
        Status status = idle_status();
        status.demixing.assign(num_sources(), std::vector<Sample>(num_antennas()));
        if (!running_)
            return status;
        const SmallMatrix weights = demixing();
        status.active.assign(num_sources(), true);
        status.demixing = to_rows(weights);
        status.mixing = to_rows(rules::SingularValues(num_sources()).pseudo_inverse(weights));
        const int recent = std::min<uint64_t>(remembered_, kRecentSamples);
        const audit::Stretch stretch(recent_x_.data(), num_antennas(), recent_y_.data(),
                                     num_sources(), recent);
        rules::assess(stretch, weights, real_, audit_, status);
        return status;
    }

protected:
    void separate(Inputs in, Outputs out, size_t count) override
    {
        for (size_t done = 0; done < count;) {
            announce(position() + done);
            done += advance(advanced(in, num_antennas(), done).data(),
                            advanced(out, num_sources(), done).data(), count - done);
        }
    }

    /// Runs the rule from the record's first signal, over again if the record is short.
    void prime(Inputs in, size_t count) override
    {
        size_t first = 0;
        while (first < count && !holds_signal(in, num_antennas(), first))
            ++first;
        for (size_t time = first; time < count && !running_; ++time)
            gather(in, time);
        if (!running_ && gathered_ > 0)
            start(rules::whitener(snapshots_.leftCols(gathered_), num_sources()));
        if (!running_ || learning_rate_ == 0 || first == count)
            return;
        const Channels dropped(num_sources(), kLongestFrame);
        size_t left = std::min(kPrimingSteps / learning_rate_, kLongestPriming);
        const size_t end = std::min(count, first + left);
        for (size_t time = first; left > 0 || !running_;) {
            const size_t done = advance(advanced(in, num_antennas(), time).data(), dropped.data(),
                                        std::min<size_t>(end - time, kLongestFrame));
            time = time + done == end ? first : time + done;
            left -= std::min(left, done);
        }
    }

private:
    SmallMatrix checked(const char* name, const Rows& rows, int height, int width) const
    {
        require_matrix(name, rows, height, width);
        const Matrix matrix = to_matrix(rows);
        require(!real_ || matrix.imag().isZero(0), name, " must be real for real samples");
        return matrix;
    }

    size_t frame() const
    {
        return learning_rate_ > 0 ? std::min(kGrowthPerFrame / learning_rate_, kLongestFrame)
                                  : kLongestFrame;
    }

    /// Takes at least one of the samples, and returns how many.
    size_t advance(Inputs in, Outputs out, size_t count)
    {
        if (!running_) {
            size_t time = 0;
            while (time < count && !running_)
                gather(in, time++);
            for (int port = 0; port < num_sources(); ++port)
                std::fill_n(out[port], time, 0);
            return time;
        }
        const size_t slot = remembered_ % kRecentSamples;
        const size_t done = run_rule(state_, !frozen(), in, out,
                                     std::min({count, until_check_, kRecentSamples - slot}));
        for (int antenna = 0; antenna < num_antennas(); ++antenna)
            std::copy_n(in[antenna], done, recent_x_[antenna] + slot);
        for (int port = 0; port < num_sources(); ++port)
            std::copy_n(out[port], done, recent_y_[port] + slot);
        remembered_ += done;
        until_check_ -= done;
        if (state_.misfits >= kMostMisfits)
            stop();
        else if (until_check_ == 0)
            check();
        return done;
    }

    void gather(Inputs in, size_t time)
    {
        if (frozen() || !holds_signal(in, num_antennas(), time))
            return;
        for (int antenna = 0; antenna < num_antennas(); ++antenna)
            snapshots_(antenna, gathered_) = in[antenna][time];
        if (++gathered_ == kStartSamples)
            start(rules::whitener(snapshots_, num_sources()));
    }

    void start(const SmallMatrix& weights)
    {
        load(weights);
        running_ = true;
        remembered_ = frames_ = gathered_ = state_.misfits = 0;
        begin_frame();
    }

    void stop()
    {
        running_ = false;
        gathered_ = state_.misfits = 0;
    }

    void begin_frame()
    {
        until_check_ = frame();
        state_.learned = 0;
        std::fill_n(state_.energy, kMaxAntennas, 0);
    }

    /// Where the input is empty, as with a dead antenna, every rule lets W grow without end.
    void check()
    {
        if (state_.learned > 0) {
            const SmallMatrix weights = demixing();
            const double level =
                std::sqrt(Eigen::Map<Eigen::VectorXf>(state_.energy, num_antennas()).sum() /
                          state_.learned) /
                state_.input_scale;
            const double size = std::sqrt(weights.squaredNorm());
            if (!std::isfinite(size * level))
                stop();
            else if (size * level > kLargestGain)
                load(singular_.capped(weights, kLargestGain / level));
            else if (++frames_ % kFramesPerInverse == 0 ||
                     std::abs(std::log2(size / state_.input_scale)) > kMostScaleOctaves)
                load(weights);
        }
        begin_frame();
    }

    void load(const SmallMatrix& weights)
    {
        state_.input_scale = std::exp2(
            std::clamp(std::round(std::log2(weights.norm())), -kLargestExponent, kLargestExponent));
        const SmallMatrix scaled = weights / double(state_.input_scale);
        split(scaled, state_.demixing);
        if (state_.rule == Rule::tracking_amlss)
            split(singular_.pseudo_inverse(scaled).transpose(), state_.mixing);
    }

    void split(const SmallMatrix& matrix, SplitRows& rows) const
    {
        for (int port = 0; port < num_sources(); ++port)
            for (int antenna = 0; antenna < num_antennas(); ++antenna) {
                rows.real[port][antenna] = matrix(port, antenna).real();
                rows.imag[port][antenna] = real_ ? 0 : matrix(port, antenna).imag();
            }
    }

    SmallMatrix demixing() const
    {
        SmallMatrix weights(num_sources(), num_antennas());
        for (int port = 0; port < num_sources(); ++port)
            for (int antenna = 0; antenna < num_antennas(); ++antenna)
                weights(port, antenna) =
                    double(state_.input_scale) * Complex(state_.demixing.real[port][antenna],
                                                         state_.demixing.imag[port][antenna]);
        return weights;
    }

    /// The rules do not count the sources: every port carries one while the rule runs.
    void announce(uint64_t position)
    {
        for (int port = 0; announced_ != running_ && port < num_sources(); ++port)
            events().push_back({position, port, running_});
        announced_ = running_;
    }

    const bool real_;
    rules::SingularValues singular_;
    RuleState state_{};
    double learning_rate_ = 0;
    SmallMatrix initial_demixing_;
    bool running_ = false, announced_ = false;
    Matrix snapshots_;
    int gathered_ = 0;
    size_t until_check_ = 0;
    uint64_t frames_ = 0, remembered_ = 0;
    Channels recent_x_, recent_y_; // rings
    mutable audit::Audit audit_{kRecentSamples};
};
} // namespace

std::unique_ptr<RuleEngine> make_rule_engine(Rule rule, int num_antennas, int num_sources,
                                             bool real, double learning_rate,
                                             const Rows& initial_mixing, const std::string& score)
{
    return std::make_unique<SampleRule>(rule, num_antennas, num_sources, real, learning_rate,
                                        initial_mixing, score);
}

} // namespace amlss
