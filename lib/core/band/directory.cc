#include "core/band/directory.h"

namespace amlss::wideband
{

namespace
{
/// Beyond this many, those gone longest are forgotten.
constexpr size_t kMostTransmitters = 1024;

/// A port that changes subbands keeps its level, unless that is out by more than this factor.
constexpr double kMostGain = 2;

/// In frames. A briefer source is a click.
constexpr double kBriefest = 0.125;

Interval in_hertz(const Interval& bins, const Subband& subband)
{
    const double centre = subband.dial().hertz(subband.frequency(bins.centre())),
                 half = subband.dial().sample_rate *
                        (subband.frequency(bins.high) - subband.frequency(bins.low)) / 2;
    return {centre - half, centre + half};
}

bool is_same_band(const Interval& a, const Interval& b)
{
    const double shared = std::min(a.high, b.high) - std::max(a.low, b.low);
    return 2 * shared > std::max(a.width(), b.width());
}

void take_up(Transmitter& known, const Subband::Voice& voice, int64_t frame)
{
    const Sighting& sighting = *voice.sighting;
    if (known.key != sighting.key) {
        const Complex turn = known.column.size() && known.epoch == voice.subband->epoch()
                                 ? known.column.dot(sighting.column) / known.column.squaredNorm()
                                 : 1;
        const double level = std::abs(turn);
        const bool keeps_level = level < kMostGain && level > 1 / kMostGain;
        known.gain = Sample(keeps_level ? turn : std::polar(1.0, std::arg(turn)));
    }
    known.key = sighting.key;
    known.epoch = voice.subband->epoch();
    known.parts.push_back({voice, known.gain});
    known.last_frame = frame;
    known.column = sighting.column / Complex(known.gain);
    known.band = in_hertz(sighting.band, *voice.subband);
    known.passband = in_hertz(sighting.passband, *voice.subband);
    known.room = in_hertz({0, double(voice.subband->size())}, *voice.subband).width();
    known.weights = sighting.weights;
    for (Sample& weight : known.weights)
        weight *= known.gain;
    known.verdict = sighting.verdict;
    known.settled = sighting.settled;
}
} // namespace

const Transmitter* Directory::holder(int port) const
{
    const auto found = std::find_if(transmitters_.begin(), transmitters_.end(),
                                    [&](const Transmitter& known) { return known.port == port; });
    return found == transmitters_.end() ? nullptr : &*found;
}

void Directory::update(const std::vector<Subband::Voice>& voices, int64_t frame)
{
    for (Transmitter& known : transmitters_)
        known.parts.clear();
    for (const Subband::Voice& voice : voices) {
        Transmitter* known = find(voice, voices);
        if (known ? known->epoch > voice.subband->epoch() : voice.duration < kBriefest)
            continue;
        if (!known)
            (known = &transmitters_.emplace_back())->id = next_id_++ & INT32_MAX;
        // A narrower subband hears it better.
        if (known->parts.empty() || known->parts.back().voice.subband == voice.subband ||
            known->epoch < voice.subband->epoch())
            take_up(*known, voice, frame);
    }
    transmitters_.remove_if(
        [&](const Transmitter& known) { return known.epoch < first_epoch_ && !known.is_heard(); });
    while (transmitters_.size() > kMostTransmitters)
        transmitters_.erase(std::min_element(transmitters_.begin(), transmitters_.end(),
                                             [](const Transmitter& a, const Transmitter& b) {
                                                 return std::pair(a.port >= 0, a.last_frame) <
                                                        std::pair(b.port >= 0, b.last_frame);
                                             }));
    serve_pins();
    hand_out_ports();
}

/// The transmitter that a voice belongs to, if that is known: by its sighting, or else by its
/// column and band.
Transmitter* Directory::find(const Subband::Voice& voice, const std::vector<Subband::Voice>& voices)
{
    const Sighting& sighting = *voice.sighting;
    const Interval band = in_hertz(sighting.band, *voice.subband),
                   passband = in_hertz(sighting.passband, *voice.subband);
    Transmitter* best = nullptr;
    double most = 0;
    for (Transmitter& known : transmitters_) {
        if (known.key == sighting.key)
            return &known;
        if (!known.passband.meets(passband) || known.epoch < first_epoch_)
            continue;
        const bool is_retuned = known.epoch != voice.subband->epoch();
        const auto own =
            std::find_if(voices.begin(), voices.end(), [&](const Subband::Voice& other) {
                return other.sighting->key == known.key;
            });
        const bool is_heard = !is_retuned && own != voices.end() && own->time.high > voice.time.low;
        // Two sources of one separator are two transmitters, and so are a narrow and a wide one.
        if (is_heard && (own->subband == voice.subband || band.width() > known.room ||
                         known.band.width() > 2 * passband.width()))
            continue;
        double alike = alikeness(known.column, sighting.column);
        if (alike < kSameColumn) // a retune may have turned the column
            alike = is_retuned && is_same_band(known.band, band) ? (1 + alike) / 4 : 0;
        if (alike > most)
            most = alike, best = &known;
    }
    return best;
}

void Directory::serve_pins()
{
    if (std::none_of(pins_.begin(), pins_.end(), std::mem_fn(&Pin::is_set)))
        return;
    std::vector<Applicant> applicants;
    for (Transmitter& known : transmitters_)
        applicants.push_back({&known.port, known.is_heard(), known.column, known.band.centre(),
                              known.passband.low, known.passband.high});
    follow_pins(pins_, applicants);
}

/// The best without a port takes one never used, or else that of the one gone longest.
void Directory::hand_out_ports()
{
    std::vector<Transmitter*> waiting, holders(pins_.size());
    for (Transmitter& known : transmitters_)
        if (known.port >= 0)
            holders[known.port] = &known;
        else if (known.is_heard())
            waiting.push_back(&known);
    std::stable_sort(waiting.begin(), waiting.end(),
                     [](const Transmitter* a, const Transmitter* b) {
                         return a->settled.band_sinr_db > b->settled.band_sinr_db;
                     });
    const auto busy_until = [&](int port) {
        return pins_[port].is_set() || (holders[port] && holders[port]->is_heard()) ? INT64_MAX
               : holders[port] ? holders[port]->last_frame
                               : -1;
    };
    for (Transmitter* known : waiting) {
        int best = 0;
        for (int port = 1; port < int(pins_.size()); ++port)
            best = busy_until(port) < busy_until(best) ? port : best;
        if (busy_until(best) == INT64_MAX)
            return;
        if (holders[best])
            holders[best]->port = -1;
        (holders[best] = known)->port = best;
    }
}

} // namespace amlss::wideband
