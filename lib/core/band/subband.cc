#include "core/band/subband.h"

#include "core/band/band_kernels.h"
#include "core/engines/linear.h"
#include "core/kernels/beamform.h"
#include "core/runtime/pins.h"

#include <cfloat>

namespace amlss::wideband
{

namespace
{
/// The separator is asked this often, in its samples: no source comes and leaves in less.
constexpr int kStatusInterval = 1024;

/// A source's spectrum is the mean of this many frames, beyond those that wait to be put out.
constexpr int kSpectrumFrames = 32;

/// The ripple of DC has less than this share of its power, within so many cycles a sample of it.
constexpr double kRipple = 1e-3, kRippleReach = 0.002;

constexpr int64_t kStillOn = INT64_MAX;

/// A radio's DC stays at 0 Hz, where the separator knows it. Otherwise an edge goes there.
int turn_for(const Cells& cells, int circle)
{
    const int zero = wrapped(-cells.first, circle);
    return zero < cells.count ? zero * kCell : 0;
}

void weigh(const std::vector<Sample>& weights, Inputs in, int count, Sample* out)
{
    std::array<Sample, kMaxAntennas + 1> row{};
    std::copy(weights.begin(), weights.end(), row.begin() + 1);
    kernels::beamform(row.data(), in, weights.size(), &out, 1, count, FLT_MAX);
}
} // namespace

Subband::Subband(Bank& bank, const Cells& cells, const Dial& dial)
    : bank_(bank), cells_(cells), dial_(dial), epoch_(bank.epoch), framing_{cells.count * kCell},
      num_antennas_(bank.spectra.num_antennas()),
      turn_(turn_for(cells, bank.spectra.framing().cells())), taper_(framing_.taper(1.0 / size())),
      separator_(linear::make_separator(num_antennas_, num_antennas_, 1,
                                        bank.lookahead * framing_.hop(), false, false)),
      bins_(num_antennas_, size()), inputs_(num_antennas_, size()), outputs_(num_antennas_, size()),
      beam_(size())
{
}

double Subband::frequency(double bin) const
{
    return (first_bin() + bin - 0.5) / bank_.spectra.framing().size;
}

void Subband::advance(int64_t frame, const std::vector<const Subband*>& narrower, double learned)
{
    gather(frame);
    for (const Subband* other : narrower)
        if (other->cells_.meets(cells_, bank_.spectra.framing().cells()))
            other->subtract_from(*this);
    synthesise();
    silence_outages(frame);
    has_news_ = false;
    separate(learned * framing_.hop(), frame);
    if (learned > 0)
        measure_sightings(frame);
}

void Subband::drain()
{
    for (int antenna = 0; antenna < num_antennas_; ++antenna)
        std::fill_n(bins_[antenna], size(), Sample());
    synthesise();
    separate(0, 0);
}

void Subband::gather(int64_t frame)
{
    for (int antenna = 0; antenna < num_antennas_; ++antenna)
        for_runs(first_bin(), size(), bank_.spectra.framing().size,
                 [&](int bin, int index, int count) {
                     std::copy_n(bank_.spectra.bins(frame, antenna) + bin, count,
                                 bins_[antenna] + index);
                 });
}

/// Nulls its transmitters in their own bins only, so that they cost the wider subband no antenna.
void Subband::subtract_from(Subband& wider) const
{
    const int circle = bank_.spectra.framing().size;
    for (const auto& [source, sighting] : sightings_) {
        if (!sighting.is_on_the_air || sighting.is_piece)
            continue;
        const Complex gain =
            Eigen::Map<const Eigen::VectorXcf>(sighting.weights.data(), num_antennas_)
                .cast<Complex>()
                .cwiseProduct(sighting.column)
                .sum();
        if (!(std::abs(gain) > 0))
            continue;
        for_runs(first_bin() - wider.first_bin(), size(), circle, [&](int bin, int, int count) {
            if ((count = std::min(count, wider.size() - bin)) <= 0)
                return;
            const auto heard = advanced(wider.bins_.data(), num_antennas_, bin);
            weigh(sighting.weights, heard.data(), count, beam_.data());
            for (int antenna = 0; antenna < num_antennas_; ++antenna)
                add_scaled(beam_.data(), Sample(-sighting.column[antenna] / gain), count,
                           heard[antenna]);
        });
    }
}

/// Overlap and add. The first hop of the inputs is then complete.
void Subband::synthesise()
{
    Fft& fft = bank_.transforms.of_size(size());
    for (int antenna = 0; antenna < num_antennas_; ++antenna) {
        std::rotate_copy(bins_[antenna], bins_[antenna] + turn_, bins_[antenna] + size(),
                         fft.bins());
        fft.inverse();
        add_scaled(inputs_[antenna] + framing_.hop(), 1, framing_.overlap(), fft.time());
        std::copy_n(fft.time(), size(), inputs_[antenna]);
        if (separator_->position() == 0) // or the fade would pass for a change of level
            std::fill_n(inputs_[antenna], framing_.overlap(), Sample());
    }
}

/// The separator leaves zeros out, but would take the filter's ringing for a quieter scene.
void Subband::silence_outages(int64_t frame)
{
    const int64_t whole = bank_.spectra.framing().size;
    for (const auto& [first, last] : bank_.spectra.outages(frame)) {
        const int start = first * int64_t(size()) / whole,
                  stop = std::min<int>(last * int64_t(size()) / whole + 1, framing_.hop());
        for (int antenna = 0; antenna < num_antennas_ && start < stop; ++antenna)
            std::fill(inputs_[antenna] + start, inputs_[antenna] + stop, Sample());
    }
}

void Subband::separate(int learned, int64_t frame)
{
    const int hop = framing_.hop();
    for (int port = 0; port < num_antennas_; ++port)
        std::copy_n(outputs_[port] + hop, framing_.overlap(), outputs_[port]);
    for (int done = 0, count; done < hop; done += count) {
        const bool learns = done < learned;
        count = learns ? std::min(learned - done, kStatusInterval) : hop - done;
        separator_->set_frozen(!learns);
        separator_->process(
            advanced(inputs_.data(), num_antennas_, done).data(),
            advanced(outputs_.data(), num_antennas_, framing_.overlap() + done).data(), count);
        if (learns)
            take_status(frame);
    }
    take_events();
}

void Subband::take_status(int64_t frame)
{
    const Status status = separator_->status();
    bad_antennas_ = status.bad_antennas;
    for (auto& [source, sighting] : sightings_)
        sighting.is_on_the_air = false, sighting.verdict.state = "quiet";
    for (int port = 0; port < num_antennas_; ++port) {
        if (!status.active[port] || status.source_ids[port] < 0)
            continue;
        Sighting& sighting = sightings_[status.source_ids[port]];
        const bool is_new = sighting.key == 0;
        if (is_new) {
            sighting.key = bank_.next_key++;
            sighting.spectrum.resize(size());
            sighting.column.resize(num_antennas_);
            has_news_ = true;
        }
        sighting.verdict = {status.state[port], status.sinr_db[port], status.band_sinr_db[port]};
        if (sighting.verdict.state == "quiet" && !is_new)
            continue;
        if (sighting.verdict.state != "acquiring" || sighting.settled.state == "acquiring")
            sighting.settled = sighting.verdict;
        sighting.is_on_the_air = true;
        sighting.last_frame = frame;
        sighting.weights = status.demixing[port];
        for (int antenna = 0; antenna < num_antennas_; ++antenna)
            sighting.column[antenna] = status.mixing[antenna][port];
    }
}

void Subband::take_events()
{
    for (const Event& event : separator_->events()) {
        if (event.appeared)
            stays_.push_back({event.port, event.source, int64_t(event.position), kStillOn});
        for (Stay& stay : stays_)
            if (!event.appeared && stay.port == event.port && stay.stop == kStillOn)
                stay.stop = event.position;
    }
    separator_->events().clear();
    stays_.erase(std::remove_if(stays_.begin(), stays_.end(),
                                [&](const Stay& stay) { return stay.stop <= output_start(); }),
                 stays_.end());
}

/// Cutting a frame's spectrum makes DC ripple from frame to frame.
bool Subband::is_ripple_of_dc(const Sighting& sighting) const
{
    const Vector dc = Eigen::Map<const Eigen::VectorXcf>(bank_.spectra.dc().data(), num_antennas_)
                          .cast<Complex>();
    return std::abs(std::remainder(frequency(sighting.band.centre()), 1.0)) < kRippleReach &&
           sighting.column.squaredNorm() < kRipple * dc.squaredNorm() &&
           alikeness(dc, sighting.column) > kSameColumn;
}

void Subband::measure_sightings(int64_t frame)
{
    const int memory = kSpectrumFrames + bank_.lookahead;
    for (auto entry = sightings_.begin(); entry != sightings_.end();) {
        auto& [source, sighting] = *entry;
        if (sighting.last_frame == frame) {
            weigh(sighting.weights, bins_.data(), size(), beam_.data());
            bank_.spectra.remove_dc(sighting.weights.data(), first_bin(), size(), beam_.data());
            limit(beam_.data(), size());
            Eigen::Map<Eigen::ArrayXf>(sighting.spectrum.data(), size()) *= 1 - 1.f / memory;
            sighting.frames = sighting.frames * (1 - 1.0 / memory) + 1;
            add_powers(beam_.data(), 1, size(), sighting.spectrum.data());
            const bool is_new = sighting.frames == 1, was_cut = sighting.is_cut;
            if (sighting.frames < kSpectrumFrames / 2 ||
                frame % 4 == 0) { // a long mean moves slowly
                sighting.measure(size() < bank_.spectra.framing().size);
                sighting.is_cut |= is_ripple_of_dc(sighting);
            }
            if (is_new || sighting.is_cut != was_cut) // until it is compared with the others
                sighting.is_piece = sighting.is_cut;
        }
        const bool is_forgotten =
            frame > sighting.last_frame + memory &&
            std::none_of(stays_.begin(), stays_.end(),
                         [id = source](const Stay& stay) { return stay.source == id; });
        entry = is_forgotten ? sightings_.erase(entry) : std::next(entry);
    }
}

bool Subband::holds_a_transmitter() const
{
    return std::any_of(sightings_.begin(), sightings_.end(),
                       [](const auto& entry) { return !entry.second.is_piece; });
}

void Subband::list_voices(std::vector<Voice>& voices) const
{
    const size_t earlier = voices.size();
    for (const auto& [source, sighting] : sightings_) {
        Interval time{HUGE_VAL, 0};
        for (const Stay& stay : stays_)
            if (stay.source == source) {
                time.low = std::min(time.low, double(stay.start - output_start()) / size());
                time.high = std::max(time.high, (double(stay.stop) - output_start()) / size());
            }
        if (time.width() > 0 && !sighting.is_piece)
            voices.push_back({this,
                              &sighting,
                              source,
                              {std::max(time.low, 0.0), std::min(time.high, 1.0)},
                              time.width()});
    }
    std::stable_sort(voices.begin() + earlier, voices.end(),
                     [](const Voice& a, const Voice& b) { return a.time.low < b.time.low; });
}

void Subband::transform(int source, Sample* bins) const
{
    Fft& fft = bank_.transforms.of_size(size());
    std::fill_n(fft.time(), size(), Sample());
    for (const Stay& stay : stays_)
        if (stay.source == source) {
            const int first = std::max<int64_t>(stay.start - output_start(), 0),
                      end = std::min(stay.stop, output_start() + size()) - output_start();
            apply_taper(outputs_[stay.port] + first, &taper_[first], end - first,
                        fft.time() + first);
        }
    fft.forward();
    std::rotate_copy(fft.bins(), fft.bins() + wrapped(-turn_, size()), fft.bins() + size(), bins);
}

} // namespace amlss::wideband
