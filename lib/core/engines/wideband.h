#pragma once

#include "core/band/plan.h"
#include "core/band/port.h"
#include "core/engine.h"
#include "core/pinnable.h"

namespace amlss::wideband
{

/// The engine of wideband_cc: a filter bank, with a linear separator for each occupied channel.
///
/// `process` counts input samples, and writes outputs_for(count) to each port. So does latency().
/// Events count output samples.
class Wideband : public Engine, public Pinnable
{
public:
    /// `lookahead` is in input samples, and is rounded to whole frames.
    Wideband(int num_antennas, int num_sources, int decimation, int lookahead);

    int decimation() const { return decimation_; }
    size_t outputs_for(size_t count) const
    {
        return (position() + count) / decimation_ - position() / decimation_;
    }

    size_t latency() const override;
    void reset() override;
    void reacquire() override;
    void set_demixing(const Rows& weights) override;
    Status status() const override;

    /// Says what the next sample is tuned to. A change is a retune.
    void set_frequency(double hertz);
    void set_sample_rate(double hertz);
    const Dial& dial() const { return dial_; }

    /// Keeps a port for the transmitter at a frequency in hertz, or with a column, or with both.
    void pin_frequency(int port, std::optional<double> hertz) override;
    void pin_column(int port, const std::vector<Sample>& column) override;

    /// No more samples will come, only zeros that flush the latency. The status then speaks of
    /// every port's last transmitter, as it was while on the air.
    void finish();

    /// Each port's band in hertz; NaN for a port that has had no transmitter.
    std::vector<Interval> bands_in_hertz() const;

    /// Like events(): one with each transmitter that appears, and when a port is tuned again.
    std::vector<Tuning>& tunings() { return tunings_; }

    /// Takes samples as process() does, but leaves each port's frames as spectra, for a caller that
    /// chooses their rates later. The status then speaks as after finish().
    std::vector<Spectrum> analyse(Inputs in, size_t count);
    int frame_size() const { return framing_.size; }

private:
    void separate(Inputs in, Outputs out, size_t count) override;
    void separate_record(Inputs in, Outputs out, size_t count) override;
    void close_frame();
    void start_afresh(bool forgets);
    void report(const Transmitter& holder, Status& status) const;

    const int decimation_;
    const Framing framing_;
    const int lookahead_; // in frames
    Spectra spectra_;
    Plan plan_;
    Directory directory_;
    std::vector<Port> ports_;
    Fft fft_;
    std::vector<Sample> scratch_;
    Dial dial_;
    std::vector<Event> coming_events_;
    std::vector<Tuning> tunings_, coming_tunings_;
    uint64_t muted_until_ = 0;
    std::optional<uint64_t> end_;
    std::optional<std::vector<Spectrum>> analysed_;
};

} // namespace amlss::wideband
