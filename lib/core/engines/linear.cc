#include "core/engines/linear.h"

#include "core/checks.h"
#include "core/echoes/learner.h"
#include "core/pinnable.h"
#include "core/runtime/learner.h"

namespace amlss::linear
{

namespace
{
/// Far more than any packet needs. The delay line then takes 16 MiB for each antenna.
constexpr int kLongestLookahead = 1 << 20;

/// How far the learner runs ahead in a longer record: past the end of the longest acquisition.
constexpr size_t kRecordLookahead = 2 * kLongestLookahead;

/// Samples that are learned from, then separated while they are still in the cache.
constexpr size_t kChunk = 4096;

template <typename AnyLearner>
class Separator : public Engine, public Pinnable
{
public:
    Separator(int num_antennas, int num_sources, int num_taps, int lookahead, bool real, bool rest)
        : Engine(num_antennas, num_sources),
          layout_{num_antennas, in_range("num_taps", num_taps, 1, kMaxInputs / num_antennas), real},
          lookahead_(in_range("lookahead", lookahead, 0, kLongestLookahead)),
          history_(lookahead + num_taps - 1), capacity_(history_ ? 2 * history_ + kChunk : 0),
          line_(num_antennas, capacity_), filled_(history_), inputs_(layout_.inputs()),
          schedule_(layout_, num_sources, rest), learner_(layout_, num_sources, schedule_),
          has_rest_(rest)
    {
        require_linear_sizes(num_antennas, num_sources);
        learner_.set_lookahead(lookahead);
    }

    int num_outputs() const override { return num_sources() + has_rest_; }
    size_t latency() const override { return lookahead_ + layout_.middle_tap(); }
    void reset() override { learner_.reset(); }
    void reacquire() override { learner_.retune(); }

    void set_demixing(const Rows& weights) override
    {
        require_matrix("weights", weights, num_sources(), layout_.inputs());
        Beams beams = schedule_.silence();
        for (int port = 0; port < num_sources(); ++port)
            std::copy(weights[port].begin(), weights[port].end(), beams.of(port).begin() + 1);
        learner_.load(beams);
    }

    void pin_column(int port, const std::vector<Sample>& column) override
    {
        learner_.pin(port, checked_pin(port, num_sources(), column, num_antennas()));
    }

    Status status() const override
    {
        Status status = idle_status();
        learner_.report(status, is_record_);
        return status;
    }

private:
    /// The taps of each antenna, with sample `at` as the newest.
    Inputs taps_at(Inputs antennas, ptrdiff_t at)
    {
        for (int tap = 0, input = 0; tap < layout_.taps; ++tap)
            for (int antenna = 0; antenna < layout_.antennas; ++antenna)
                inputs_[input++] = antennas[antenna] + at - tap;
        return inputs_.data();
    }

    void learn(Inputs antennas, size_t first, size_t count)
    {
        if (frozen())
            return learner_.skip(count);
        for (const size_t last = first + count; first < last;)
            first += learner_.observe(taps_at(antennas, first), last - first);
    }

    void separate(Inputs in, Outputs out, size_t count) override
    {
        learner_.set_trace(tracing() ? &decisions() : nullptr);
        // Past its first history_ samples, a long call holds its own history.
        const size_t delayed = count > 2 * history_ ? history_ : count;
        for (size_t done = 0, span; done < count; done += span) {
            span = std::min((done < delayed ? delayed : count) - done, kChunk);
            if (done < delayed)
                separate_span(line_.data(), delay(in, done, span), out, done, span);
            else
                separate_span(in, done, out, done, span);
        }
        if (delayed < count && history_ > 0) {
            for (int antenna = 0; antenna < layout_.antennas; ++antenna)
                std::copy_n(in[antenna] + count - history_, history_, line_[antenna]);
            filled_ = history_;
        }
    }

    /// Learns from `count` samples at `at`, which have their history before them, and fills the
    /// outputs from `first` on.
    void separate_span(Inputs antennas, size_t at, Outputs out, size_t first, size_t count)
    {
        learn(antennas, at, count);
        const size_t lead_in = std::min<uint64_t>(
            count, lookahead_ - std::min<uint64_t>(lookahead_, position() + first));
        for (int port = 0; port < num_outputs() && lead_in; ++port)
            std::fill_n(out[port] + first, lead_in, Sample());
        schedule_.render(taps_at(antennas, at + lead_in - lookahead_), out, first + lead_in,
                         count - lead_in, lookahead_, events());
    }

    /// Appends samples to the delay line, and returns where they start in it.
    size_t delay(Inputs in, size_t first, size_t count)
    {
        const bool wraps = filled_ + count > capacity_;
        const size_t at = wraps ? history_ : filled_;
        for (int antenna = 0; antenna < layout_.antennas; ++antenna) {
            if (wraps)
                std::copy_n(line_[antenna] + filled_ - history_, history_, line_[antenna]);
            std::copy_n(in[antenna] + first, count, line_[antenna] + at);
        }
        filled_ = at + count;
        return at;
    }

    /// Learns from the start of a record, and returns how far.
    size_t learn_start(Inputs antennas, size_t margin, size_t count)
    {
        constexpr bool kHasOneTap = std::is_same_v<AnyLearner, Learner>;
        if constexpr (kHasOneTap)
            if (learner_.fit_whole(antennas, count))
                return count;
        const size_t learned = std::min(count, kRecordLookahead);
        learn(antennas, margin, learned);
        if constexpr (kHasOneTap)
            if (learner_.has_learned_late()) {
                learner_.rewind();
                learn(antennas, margin, learned);
            }
        if (learned == count)
            learner_.finish();
        return learned;
    }

    void separate_record(Inputs in, Outputs out, size_t count) override
    {
        is_record_ = true;
        learner_.set_trace(tracing() ? &decisions() : nullptr);
        learner_.set_lookahead(kRecordLookahead);
        // Zeros on both sides centre the taps on each sample.
        const size_t margin = layout_.taps - 1, before = margin - margin / 2;
        const Channels padded(margin ? num_antennas() : 0, count + margin);
        for (int antenna = 0; margin && antenna < num_antennas(); ++antenna)
            std::copy_n(in[antenna], count, padded[antenna] + before);
        const Inputs antennas = margin ? padded.data() : in;

        size_t learned = learn_start(antennas, margin, count);
        for (size_t done = 0, span; done < count; done += span) {
            span = std::min(count - done, kChunk);
            const size_t ahead = std::min(count, done + span + kRecordLookahead);
            if (learned < ahead) {
                learn(antennas, margin + learned, ahead - learned);
                if ((learned = ahead) == count)
                    learner_.finish();
            }
            schedule_.render(taps_at(antennas, margin + done), out, done, span, 0, events());
        }
    }

    const Layout layout_;
    const size_t lookahead_, history_, capacity_;
    Channels line_;
    size_t filled_;
    std::vector<const Sample*> inputs_;
    Schedule schedule_;
    AnyLearner learner_;
    const bool has_rest_;
    bool is_record_ = false;
};
} // namespace

std::unique_ptr<Engine> make_separator(int num_antennas, int num_sources, int num_taps,
                                       int lookahead, bool real, bool rest)
{
    if (num_taps != 1)
        return std::make_unique<Separator<echoes::Learner>>(num_antennas, num_sources, num_taps,
                                                            lookahead, real, rest);
    return std::make_unique<Separator<Learner>>(num_antennas, num_sources, num_taps, lookahead,
                                                real, rest);
}

} // namespace amlss::linear
