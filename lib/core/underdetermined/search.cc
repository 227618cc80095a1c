#include "core/underdetermined/search.h"

#include <algorithm>

namespace amlss::underdetermined
{

namespace
{
constexpr double kLongRunEffort = 4;       // work per sample: bounds the cost of endless upsets
constexpr double kPassesPerAttempt = 256;  // over the longest window: pays for several upsets
constexpr double kIdleEffort = 0.125;      // of the plan's: an idle attempt hardly lengthens a call
constexpr int kPauseGrowth = 4;            // each idle attempt makes a better optimum less likely
constexpr int64_t kLongestPause = 1 << 20; // samples: idle attempts then cost next to nothing
constexpr int kAttemptsWhenCertain = 4;    // a source can hide in the noise of a confident model
} // namespace

Search::Search(std::unique_ptr<Model> candidate)
    : candidate_(std::move(candidate)), plan_(candidate_->plan),
      copy_(candidate_->antennas, plan_.longest_window + 2 * plan_.margin + kMaxLanes)
{
    reset();
}

void Search::reset()
{
    running_ = false;
    attempt_ = 0;
    credit_ = 0;
    savings_ = most_savings();
    hurry();
}

void Search::hurry()
{
    failures_ = 0;
    hurried_ = true;
    pause_ = plan_.longest_window;
    idle_ = 0;
}

bool Search::due(bool certain) const
{
    const bool hurried = failures_ < (certain ? kAttemptsWhenCertain : plan_.attempts);
    return savings_ > 0 && (hurried || idle_ >= pause_);
}

double Search::most_savings() const
{
    return kPassesPerAttempt * plan_.attempts * plan_.longest_window;
}

void Search::pass(int count)
{
    credit_ = std::min(credit_, 0.0) + (hurried_ ? 1 : kIdleEffort) * plan_.effort * count;
    savings_ = std::min(savings_ + kLongRunEffort * count, most_savings());
    idle_ += running_ ? 0 : count;
}

void Search::begin(const Span& samples, Model* rival)
{
    for (int a = 0; a < samples.antennas; ++a) {
        Sample* end = std::copy_n(samples.x[a], samples.count, copy_[a] + plan_.margin);
        std::fill_n(end, plan_.margin, Sample());
    }
    window_ = samples;
    window_.x = advanced<const Sample>(copy_.data(), samples.antennas, plan_.margin);

    // A fresh fit gains about half a nat from each parameter by chance.
    const int parameters = samples.antennas * (2 * candidate_->sources + samples.antennas);
    const double margin = plan_.rival_margin + double(parameters) / samples.count;
    candidate_->begin(window_, attempt_);
    gain_to_beat_ = -HUGE_VAL;
    if (rival && !rival->outdated_by(*candidate_)) {
        const double gain = rival->gain(rival->examine(window_));
        const double staleness = window_.time == winning_time_ ? 0 : plan_.staleness;
        gain_to_beat_ = gain + margin + staleness * std::max(gain, 0.0);
    }
    attempt_ = (attempt_ + 1) % (1 << 30);
    hurried_ = idle_ < pause_ || !failures_;
    if (!hurried_)
        pause_ = std::min(kPauseGrowth * pause_, kLongestPause);
    idle_ = 0;
    running_ = true;
}

bool Search::advance(bool to_the_end)
{
    while (to_the_end || credit_ > 0) {
        const int work = candidate_->refine(window_);
        savings_ -= work;
        credit_ -= to_the_end ? 0 : work;
        if (!work)
            return conclude();
    }
    return false;
}

bool Search::conclude()
{
    running_ = false;
    evidence_ = candidate_->examine(window_);
    savings_ -= window_.count;
    const bool won = evidence_.count > 0 && candidate_->gain(evidence_) > gain_to_beat_;
    failures_ = won ? 0 : std::min(failures_ + 1, plan_.attempts);
    if (won)
        winning_time_ = window_.time;
    return won;
}

} // namespace amlss::underdetermined
