#include "core/align/aligner.h"

#include "core/align/delay_estimator.h"
#include "core/align/slip_alarm.h"
#include "core/channels.h"
#include "core/checks.h"
#include "core/denormals.h"
#include "core/in_step.h"

#include <algorithm>

namespace amlss
{

namespace
{
using alignment::Finding;

constexpr int kMostDelaySum = 1 << 18; // max_delay x antennas; memory stays near 100 MB

// A look costs as much as hundreds of hops of plain streaming, so looks are rationed.
constexpr int kHopsPerWindow = 2;            // the first look needs only half a window
constexpr int kPauseGrowth = 4;              // after each look that changes nothing
constexpr int kLongestPause = 2048;          // hops; catches what the alarm is too coarse for
constexpr int kAlarmPrice = 64;              // hops of credit that answering an alarm costs
constexpr int kMostCredit = 8 * kAlarmPrice; // a few changes in a row are all answered at once
constexpr size_t kMostPrimingLooks = 64;     // spread over a record, to find its first signal

int checked_max_delay(int num_antennas, int max_delay)
{
    in_range("num_antennas", num_antennas, 1, kMaxAntennas);
    require(max_delay >= 1 && max_delay <= kMostDelaySum / num_antennas,
            "max_delay must be from 1 to ", kMostDelaySum / num_antennas, " samples for ",
            num_antennas, " antennas, not ", max_delay);
    return max_delay;
}
} // namespace

Aligner::Aligner(int num_antennas, int max_delay)
    : max_delay_(checked_max_delay(num_antennas, max_delay)), applied_(num_antennas),
      estimator_(std::make_unique<alignment::DelayEstimator>(num_antennas, max_delay)),
      alarm_(std::make_unique<alignment::SlipAlarm>(num_antennas)),
      hop_(estimator_->window() / kHopsPerWindow)
{
    lines_.assign(num_antennas, DelayLine(estimator_->history()));
    reset();
}

Aligner::~Aligner() = default;

std::vector<double> Aligner::delays() const
{
    return estimator_->delays();
}

std::vector<bool> Aligner::locked() const
{
    return estimator_->locked();
}

void Aligner::reset()
{
    estimator_->reset();
    apply_delays();
    hops_to_look_ = pause_ = 1;
    credit_ = kMostCredit;
}

void Aligner::apply_delays()
{
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        applied_[antenna] = Delay(latency() - estimator_->delays()[antenna]);
}

void Aligner::prime(Inputs in, size_t count)
{
    const FlushDenormals flush;
    const size_t length = std::min<size_t>(count, estimator_->history());
    const size_t stride = std::max<size_t>(estimator_->window(), count / kMostPrimingLooks);
    for (size_t first = 0; first < count; first += stride) {
        const size_t start = std::min(first, count - length);
        const Finding found =
            estimator_->update(advanced(in, num_antennas(), start).data(), length);
        if (start + length == count || found != Finding::nothing_shared)
            break;
    }
    apply_delays();
    hops_to_look_ = pause_ = kHopsPerWindow;
}

void Aligner::process(Inputs in, Outputs out, size_t count)
{
    const FlushDenormals flush;
    for (size_t done = 0; done < count;) {
        const size_t length =
            std::min({count - done, size_t(hop_ - position_ % hop_), DelayLine::kLongestWrite});
        for (int antenna = 0; antenna < num_antennas(); ++antenna) {
            lines_[antenna].write(in[antenna] + done, length);
            lines_[antenna].read(applied_[antenna], out[antenna] + done, length);
        }
        done += length;
        position_ += length;
        if (position_ % hop_ == 0 && !frozen_ && num_antennas() > 1)
            watch();
    }
}

void Aligner::process_record(Inputs in, Outputs out, size_t count)
{
    lines_.assign(lines_.size(), DelayLine(estimator_->history()));
    position_ = 0;
    if (!frozen_)
        prime(in, count);
    stream_in_step(*this, num_antennas(), num_antennas(), in, out, count);
}

void Aligner::watch()
{
    credit_ = std::min(credit_ + 1, kMostCredit);
    if (--hops_to_look_ == 0)
        return look();
    if (hops_to_look_ <= kHopsPerWindow || credit_ < kAlarmPrice)
        return;
    show_alarm();
    if (alarm_->rings()) {
        credit_ -= kAlarmPrice;
        hops_to_look_ = kHopsPerWindow; // by then the window lies wholly after the change
    }
}

void Aligner::look()
{
    const int count = std::min<uint64_t>(position_, estimator_->history());
    std::array<const Sample*, kMaxAntennas> recent;
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        recent[antenna] = lines_[antenna].last(count);
    const bool moved = estimator_->update(recent.data(), count) == Finding::new_delays;
    if (moved)
        apply_delays();
    // A move is checked on fresh samples. A scene that never settles must not take every hop.
    const bool recheck = moved && credit_ >= kAlarmPrice;
    credit_ -= recheck ? kAlarmPrice : 0;
    pause_ = recheck ? kHopsPerWindow : std::min(kPauseGrowth * pause_, kLongestPause);
    hops_to_look_ = pause_;
    show_alarm();
    alarm_->arm();
}

void Aligner::show_alarm()
{
    for (int antenna = 0; antenna < num_antennas(); ++antenna)
        lines_[antenna].read(applied_[antenna], alarm_->samples(antenna), alarm_->kSamples);
}

} // namespace amlss
