// Explains a port as one sent signal: delayed, on a carrier, and with a gain that drifts.
#pragma once

#include "core/numerics/transforms.h"
#include "core/scoring/line_kernels.h"
#include "core/scoring/signals.h"

namespace amlss::scoring
{

/// A port's delay, which drifts if the clocks differ.
struct Timing {
    double delay = 0, drift = 0;
    int64_t since = 0;

    double at(double time) const { return delay + drift * (time - since); }
};

/// Of the energy that was sent, what the best gain on the port would not restore.
struct Loss {
    double sent = 0, lost = 0;

    double share() const { return sent > 0 ? std::min(lost / sent, 1.0) : 1; }
    double sinr_db() const;
    /// log(1 + SINR): the log-likelihood of a sample, against a port that is unrelated.
    double information() const;
    void operator+=(const Loss& more) { sent += more.sent, lost += more.lost; }
};

struct Fit {
    Timing timing;
    Span span{}; ///< The sent samples that the port covers.
    Loss loss;

    double evidence() const { return span.size() * loss.information(); }
};

class Fitter
{
public:
    /// A fit reads at most this far beyond its span and its first guess of the delay.
    static constexpr int64_t kMargin = 512;

    /// The span that one carrier offset and one drift are fitted to, for pieces of so many samples.
    static int64_t window(int64_t piece);

    /// In samples; see Options.
    void set_piece(int64_t piece) { piece_ = piece; }

    /// The evidence that a fit to an unrelated port hardly ever reaches.
    double chance(Span span) const;

    Fit fit(const Signal& sent, const Signal& port, Span span, const Timing& timing);

    /// Moves the timing by fractions of a sample, while that helps more than chance would.
    Timing refined(const Signal& sent, const Signal& port, Span span, Timing timing);

    /// All but the sent signal in the last fit's port, at the sent signal's scale and phase. It is
    /// not finite where the port is silent, and zero where the signal pauses.
    const Sample* errors();

    /// Makes up for the share of the errors' amplitude that the gains have absorbed.
    float error_scale() const;

private:
    struct Piece {
        Span span;
        Line gain;
    };

    void listen(const Signal& sent, const Signal& port, Span span, const Timing& timing);
    void remove_carrier();
    void delay_sent(const Signal& sent, const Timing& timing);
    Loss fit_gains();

    int64_t piece_ = 0;
    Span span_{};
    int64_t whole_delay_ = 0;
    const Sample *sent_ = nullptr, *heard_ = nullptr; // over the span
    std::vector<Piece> pieces_;                       // counted from the start of the span
    std::vector<Sample> excerpt_, delayed_, turned_, residual_, other_residual_;
    std::map<int64_t, std::vector<Sample>> turns_; // once round, in so many steps
    linear::Transforms transforms_;
};

} // namespace amlss::scoring
