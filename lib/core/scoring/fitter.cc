#include "core/scoring/fitter.h"

#include "core/channel/resampler.h"
#include "core/scoring/activity.h"

#include <cmath>

namespace amlss::scoring
{

namespace
{
constexpr double kLeastShare = 1e-15;     // 150 dB: beyond what single precision can show
constexpr int64_t kShortestWindow = 4096; // samples; a change of port spoils at most one window
constexpr int64_t kWindowPieces = 16;     // the carrier's grid then leaves an error of -57 dB
constexpr int kLineTerms = 2;             // each absorbs one sample's worth of error
constexpr double kNudge = 1. / 32;        // samples; for the derivative by the delay
constexpr double kLongestStep = 8;        // samples; keeps the steps within the margin
constexpr int kMostSteps = 5;             // each gains a digit or more
constexpr int64_t kEdge = 2 * Resampler::kLatency; // samples that a fractional delay leaves unsure
} // namespace

double Loss::sinr_db() const
{
    return 10 * std::log10(std::max(1 - share(), kLeastShare) / std::max(share(), kLeastShare));
}

double Loss::information() const
{
    return -std::log(std::max(share(), kLeastShare));
}

int64_t Fitter::window(int64_t piece)
{
    return piece ? linear::power_of_two(std::max(kShortestWindow, kWindowPieces * piece))
                 : INT64_MAX / 2;
}

double Fitter::chance(Span span) const
{
    const double terms = piece_ ? double(kLineTerms) * span.size() / piece_ : 0;
    return kSignificant + std::sqrt(2 * kSignificant * terms);
}

Fit Fitter::fit(const Signal& sent, const Signal& port, Span span, const Timing& timing)
{
    const bool is_whole = timing.drift == 0 && timing.delay == std::round(timing.delay);
    listen(sent, port, span.within(sent.span.widened(is_whole ? 0 : -kEdge)), timing);
    return {timing, span_, fit_gains()};
}

/// Gauss and Newton's steps, on the delay and, with pieces, its drift.
Timing Fitter::refined(const Signal& sent, const Signal& port, Span span, Timing timing)
{
    listen(sent, port, span.within(sent.span.widened(-kEdge)), timing);
    const int64_t count = span_.size(), middle = span_.middle();
    Loss loss = fit_gains();
    for (int steps = 0; steps < kMostSteps && count > 2 * kEdge; ++steps) {
        residual_.swap(other_residual_);
        delay_sent(sent, {timing.delay + kNudge, timing.drift, timing.since});
        fit_gains();
        for (int64_t time = 0; time < count; ++time)
            residual_[time] = (other_residual_[time] - residual_[time]) * float(1 / kNudge);
        Moments sums = moments(residual_.data(), other_residual_.data(), count);
        for (Complex& cross : sums.cross)
            cross.imag(0);
        const Line step = sums.fit(piece_ > 0);
        if (!(sums.explained(step) * count > kSignificant * energy(other_residual_.data(), count)))
            break;
        const Timing next = {timing.at(middle) +
                                 std::clamp(step.middle.real(), -kLongestStep, kLongestStep),
                             std::clamp(timing.drift + step.slope.real() / count,
                                        -Resampler::kLargestOffset, Resampler::kLargestOffset),
                             middle};
        delay_sent(sent, next);
        const Loss next_loss = fit_gains();
        if (next_loss.lost >= loss.lost)
            break;
        timing = next, loss = next_loss;
    }
    return timing;
}

/// The port moves by whole samples only, since a fractional delay would colour its noise.
void Fitter::listen(const Signal& sent, const Signal& port, Span span, const Timing& timing)
{
    whole_delay_ = std::llround(timing.at(span.middle()));
    span_ = span.within(port.span.moved(-whole_delay_));
    pieces_.clear();
    if (!span_.size())
        return;
    for (const Span burst : piece_ ? bursts(sent, span_) : std::vector{span_})
        for (const Span piece : cut(burst, piece_ ? piece_ : burst.size()))
            pieces_.push_back({piece.moved(-span_.first), {}});
    heard_ = port.at(span_.first + whole_delay_);
    delay_sent(sent, timing);
    if (piece_)
        remove_carrier();
}

void Fitter::delay_sent(const Signal& sent, const Timing& timing)
{
    if (timing.drift == 0 && timing.delay == whole_delay_) {
        sent_ = sent.at(span_.first);
        return;
    }
    const double lag = timing.at(span_.first - kEdge) - whole_delay_, whole = std::floor(lag);
    Resampler resampler(-timing.drift, lag - whole);
    delayed_.resize(kEdge + span_.size());
    excerpt_.resize(resampler.needed(delayed_.size()));
    const int64_t first = span_.first - kEdge + Resampler::kLatency - int64_t(whole);
    sent.copy({first, first + int64_t(excerpt_.size())}, excerpt_.data());
    resampler.process(excerpt_.data(), delayed_.data(), delayed_.size());
    sent_ = delayed_.data() + kEdge;
}

/// The carrier is the strongest line of the port times the conjugate of what was sent.
void Fitter::remove_carrier()
{
    const int64_t size = window(piece_), count = span_.size();
    Fft& fft = transforms_.of_size(size);
    const float scale = 1 / std::sqrt(energy(sent_, count) * energy(heard_, count));
    if (!std::isfinite(scale))
        return;
    Sample* const products = fft.time();
    std::fill_n(products, size, Sample());
    for (int64_t first = 0; first < count; first += size)
        for (int64_t time = 0; time < std::min(size, count - first); ++time)
            products[time] += heard_[first + time] * std::conj(sent_[first + time]) * scale;
    fft.forward();
    int64_t line = 0;
    float strongest = 0;
    for (int64_t bin = 0; bin < size; ++bin)
        if (const float power = std::norm(fft.bins()[bin]); power > strongest)
            strongest = power, line = bin;
    if (line == 0)
        return;

    std::vector<Sample>& turns = turns_[size];
    for (int64_t time = turns.size(); time < size; ++time)
        turns.push_back(Sample(std::polar(1.0, -2 * M_PI * time / size)));
    turned_.resize(count);
    for (int64_t time = 0; time < count; ++time)
        turned_[time] = heard_[time] * turns[line * time & (size - 1)];
    heard_ = turned_.data();
}

/// Each piece counts by what was sent in it, so that neither a port's level nor muting hides a
/// loss.
Loss Fitter::fit_gains()
{
    Loss loss;
    residual_.assign(span_.size(), Sample());
    for (auto& [span, gain] : pieces_) {
        const Sample *const sent = sent_ + span.first, *const heard = heard_ + span.first;
        const size_t count = span.size();
        const Moments sums = moments(sent, heard, count);
        const int terms = piece_ && count > kLineTerms ? kLineTerms : 0;
        gain = sums.fit(terms);
        const double error = subtract(sent, heard, gain, &residual_[span.first], count);
        const double share = error / (error + sums.explained(gain)) * count / (count - terms);
        if (std::isfinite(sums.power[0]))
            loss += {sums.power[0], sums.power[0] * (std::isfinite(share) ? share : 1)};
    }
    return loss;
}

const Sample* Fitter::errors()
{
    other_residual_.assign(span_.size(), Sample());
    for (const auto& [span, gain] : pieces_)
        divide(&residual_[span.first], gain, &other_residual_[span.first], span.size());
    return other_residual_.data();
}

float Fitter::error_scale() const
{
    return piece_ ? std::sqrt(float(piece_) / (piece_ - kLineTerms)) : 1;
}

} // namespace amlss::scoring
