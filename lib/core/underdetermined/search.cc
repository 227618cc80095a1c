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
constexpr int kSeeds = 1 << 30; // attempts are numbered below this, so that they never overflow
} // namespace

Search::Search(std::unique_ptr<Model> candidate)
    : candidate_(std::move(candidate)), plan_(candidate_->plan),
      copy_(candidate_->antennas, plan_.longest_window + 2 * plan_.margin + kMaxLanes)
{
    reset();
}

void Search::reset()
{
    stage_ = Stage::idle;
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
    idle_ += running() ? 0 : count;
}

void Search::begin(const Span& samples)
{
    for (int a = 0; a < samples.antennas; ++a) {
        Sample* end = std::copy_n(samples.x[a], samples.count, copy_[a] + plan_.margin);
        std::fill_n(end, plan_.margin, Sample());
    }
    window_ = samples;
    window_.x = advanced<const Sample>(copy_.data(), samples.antennas, plan_.margin);
    hurried_ = idle_ < pause_ || !failures_;
    if (!hurried_)
        pause_ = std::min(kPauseGrowth * pause_, kLongestPause);
    idle_ = 0;
    won_ = false;
    stage_ = Stage::starting;
}

bool Search::advance(Model* rival, bool to_the_end)
{
    while (running() && (to_the_end || credit_ > 0)) {
        const int work = step(rival);
        savings_ -= work;
        credit_ -= to_the_end ? 0 : work;
    }
    return won_;
}

/// Returns the step's work.
int Search::step(Model* rival)
{
    if (stage_ == Stage::refining) {
        const int work = candidate_->refine(window_);
        stage_ = work ? Stage::refining : Stage::concluding;
        return work;
    }
    if (stage_ == Stage::starting) {
        candidate_->begin(window_, attempt_);
        attempt_ = (attempt_ + 1) % kSeeds;
        gain_to_beat_ = -HUGE_VAL;
        const bool contested = rival && !rival->outdated_by(*candidate_);
        stage_ = contested ? Stage::examining_rival : Stage::refining;
    } else if (stage_ == Stage::examining_rival) {
        gain_to_beat_ = gain_to_beat(*rival);
        stage_ = Stage::refining;
    } else {
        conclude();
        stage_ = Stage::idle;
    }
    return window_.count;
}

double Search::gain_to_beat(Model& rival) const
{
    const Evidence evidence = rival.examine(window_);
    if (evidence.count == 0) // it can use none of the samples
        return -HUGE_VAL;
    const double gain = rival.gain(evidence);
    const double staleness = window_.time == winning_time_ ? 0 : plan_.staleness;
    return gain + plan_.rival_margin + rival.gain_by_chance(window_.count) +
           staleness * std::max(gain, 0.0);
}

void Search::conclude()
{
    evidence_ = candidate_->conclude(window_);
    won_ = evidence_.count > 0 && candidate_->gain(evidence_) > gain_to_beat_;
    failures_ = won_ ? 0 : std::min(failures_ + 1, plan_.attempts);
    if (won_)
        winning_time_ = window_.time;
}

} // namespace amlss::underdetermined
