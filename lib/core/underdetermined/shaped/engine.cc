#include "core/underdetermined/shaped/engine.h"

#include "core/checks.h"
#include "core/underdetermined/history.h"
#include "core/underdetermined/shaped/lines.h"
#include "core/underdetermined/shaped/ports.h"
#include "core/underdetermined/shaped/schedule.h"
#include "core/underdetermined/shaped/search.h"

#include <algorithm>
#include <utility>

namespace amlss::shaped
{

namespace
{
constexpr int kFrameSymbols = 256;    // enough to fit a scene to, at a cost of 0.1 dB
constexpr int kFewestSymbols = 64;    // in a search, apart from those at a record's ends
constexpr double kFaint = 0.5;        // SNR of a transmitter that has left
constexpr double kDeadAntenna = 1e-6; // of the loudest one's power
constexpr double kSamePoint = 2e-3;   // constellations are often given to three or four digits
constexpr int64_t kNever = INT64_MAX;

class ShapedEngine : public Engine
{
public:
    ShapedEngine(int antennas, int sources, int order, const Settings& settings)
        : Engine(antennas, sources),
          modulation_(order, settings.samples_per_symbol, settings.excess_bw),
          frame_(int(kFrameSymbols * modulation_.period)), margin_(Excerpt::margin(modulation_)),
          lookahead_(settings.lookahead), kept_(Schedule::kLongWindow * frame_ + 2 * margin_),
          history_(antennas, kept_ + lookahead_)
    {
        start_afresh(0);
    }

    size_t latency() const override { return frame_ + margin_ + lookahead_; }

    void reset() override
    {
        ports_.forget();
        start_afresh(history_.time());
    }

    void reacquire() override { retune_ = history_.time(); }

    Status status() const override
    {
        Status status = idle_status();
        if (scene_.size())
            ports_.report(scene_, scale_, status);
        for (int a = 0; a < powers_.size(); ++a)
            if (powers_[a] < kDeadAntenna * powers_.maxCoeff())
                status.bad_antennas.push_back(a);
        return status;
    }

protected:
    void separate(Inputs in, Outputs out, size_t count) override
    {
        const int64_t lag = latency();
        for (size_t done = 0; done < count;) {
            const int64_t now = history_.time();
            const int filled = int((now - lag % frame_ + frame_) % frame_);
            if (!filled && now >= lag)
                next_of_stream(now - lag);
            const int length = int(std::min<size_t>(count - done, frame_ - filled));
            history_.append(in, done, length);
            emit(filled, length, out, done);
            done += length;
        }
    }

    /// Searches look ahead, so that a transmitter is there from its first symbol.
    void separate_record(Inputs in, Outputs out, size_t count) override
    {
        const int64_t end = count;
        const int fewest = int((kFewestSymbols + 2 * modulation_.reach) * modulation_.period);
        for (int64_t at = 0; at < end; at += frame_) {
            const int64_t first = std::max<int64_t>(at - kept_, 0);
            const Span tape{advanced(in, num_antennas(), first), num_antennas(),
                            int(std::min(end, at + kept_) - first), first};
            const int64_t from = std::max<int64_t>(std::min(at, end - frame_), 0);
            while (wants_search() && end - calm_since_ >= fewest) {
                const int64_t to = std::min(end, from + window());
                search(tape, std::max(to - window(), calm_since_), to, from);
            }
            if (end >= fewest)
                separate_frame(tape, from, at);
            emit(int(at - from), int(std::min<int64_t>(frame_, end - at)), out, at);
        }
    }

private:
    void next_of_stream(int64_t from)
    {
        const int64_t now = history_.time();
        const int held = int(std::min<int64_t>(kept_ + lookahead_, now));
        const Span tape = history_.recent(held, held);
        if (from + frame_ / 2 >= retune_)
            start_afresh(retune_);
        while (wants_search()) {
            const int64_t to =
                std::min({std::max(from, calm_since_) + window(), now - margin_, retune_});
            if (to - window() < calm_since_)
                break;
            search(tape, to - window(), to, from);
        }
        separate_frame(tape, from, now);
    }

    void start_afresh(int64_t time)
    {
        const int antennas = num_antennas();
        scene_ = {{}, Matrix::Identity(antennas, antennas), Vector::Zero(antennas)};
        scale_ = 0;
        retune_ = kNever;
        note_change(time);
    }

    void note_change(int64_t time)
    {
        calm_since_ = std::max(calm_since_, time);
        schedule_.restart();
    }

    int window() const { return frame_ * schedule_.window(); }

    bool wants_search() const
    {
        const bool may_hold_stand_in = uses_stand_ins(modulation_) && schedule_.first_pair();
        return !frozen() && schedule_.due() &&
               (scene_.size() < num_sources() || !proven_ || may_hold_stand_in);
    }

    /// With no transmitter to follow, the scale follows the level. Returns whether there is any.
    bool rescale(const Span& tape, int64_t from, int64_t to)
    {
        if (scene_.size())
            return true;
        const double scale = scale_for(tape, from, to);
        if (scale > 0 && scale_ > 0) {
            scene_.noise *= std::pow(scale / scale_, 2);
            scene_.offset *= scale / scale_;
        }
        scale_ = scale;
        return scale > 0;
    }

    /// Searches the window, and follows what it finds from there to the frame that starts at
    /// `frame`.
    void search(const Span& tape, int64_t from, int64_t to, int64_t frame)
    {
        if (!rescale(tape, from, to))
            return schedule_.spend(1);
        const int64_t middle = (from + to - frame_) / 2;
        Scene known = scene_;
        follow(tape, known, frame - frame_, middle);
        std::optional<Scene> found =
            search_.improve(Excerpt(tape, from, to, scale_, modulation_), known);
        schedule_.spend(search_.passes());
        known = scene_;
        // No one scene explains a window in which the known one ends, though phantoms may fit it.
        if (!found ||
            (proven_ && !follow(tape, known, frame - frame_, std::max(to - frame_ + 1, frame))))
            return;
        scene_ = *found;
        proven_ = scene_.is_proven(modulation_.order);
        follow(tape, scene_, middle, frame);
        ports_.seat(scene_);
    }

    /// Takes a scene through the frames that lie between those that start at `from` and `to`.
    /// Returns whether none of them upset it.
    bool follow(const Span& tape, Scene& scene, int64_t from, int64_t to)
    {
        const int step = to > from ? frame_ : -frame_;
        bool calm = true;
        for (int64_t at = from + step; scene.size() && (to - at) * step > 0; at += step) {
            follower_.follow(Excerpt(tape, at, at + frame_, scale_, modulation_), scene, false);
            calm &= !follower_.upset();
        }
        return calm;
    }

    void drop_the_faint()
    {
        const Matrix beams = scene_.beams();
        for (int index = scene_.size() - 1; index >= 0; --index)
            if (!(beams.col(index).dot(scene_.transmitters[index].column).real() > kFaint))
                scene_.remove(index);
    }

    /// The frame goes out from the output sample `position` on.
    void separate_frame(const Span& tape, int64_t from, uint64_t position)
    {
        schedule_.pass_frame();
        if (!frozen())
            drop_the_faint();
        ports_.activate(scene_, position, events());
        separated_.resize(0, 0);
        if (!rescale(tape, from, from + frame_))
            return note_change(from + frame_);
        const Excerpt frame(tape, from, from + frame_, scale_, modulation_);
        powers_ = frame.powers;
        const Reading reading = follower_.follow(frame, scene_, frozen());
        if (scene_.size())
            ports_.fill(frame, follower_, reading, separated_);
        const bool was_proven = std::exchange(proven_, scene_.is_proven(modulation_.order));
        if (follower_.upset() || (was_proven && !proven_))
            note_change(frame.to);
    }

    void emit(int first, int count, Outputs out, size_t at) const
    {
        for (int port = 0; port < num_sources(); ++port)
            if (separated_.size())
                std::copy_n(&separated_(margin_ + first, port), count, out[port] + at);
            else
                std::fill_n(out[port] + at, count, Sample());
    }

    const Modulation modulation_;
    const int frame_, margin_, lookahead_, kept_; ///< In samples.
    underdetermined::History history_;
    Schedule schedule_;
    Search search_{modulation_, num_sources()};
    Follower follower_{modulation_};
    Ports ports_{num_sources(), modulation_};
    Scene scene_;
    bool proven_ = false;
    double scale_ = 0;  ///< From the samples to the scene's units.
    Samples separated_; ///< The last frame with its margins; empty for silence.
    RealVector powers_;
    int64_t calm_since_ = 0;  ///< Earlier samples may be of another scene.
    int64_t retune_ = kNever; ///< A change that is announced, and not yet put out.
};

int order_of(const std::vector<Sample>& points)
{
    const int order = int(points.size());
    bool keyed = order == 2 || order == 4 || order == 8;
    for (int step = 1; keyed && step < order; ++step) {
        const Complex point = Complex(points[0]) * std::polar(1., 2 * M_PI * step / order);
        keyed = std::any_of(points.begin(), points.end(), [&](Sample other) {
            return std::abs(Complex(other) - point) < kSamePoint * std::abs(point);
        });
    }
    require(keyed, "above one sample per symbol the constellation must be BPSK, QPSK or 8-PSK");
    return order;
}
} // namespace

std::unique_ptr<Engine> make_engine(int num_antennas, int num_sources,
                                    const std::vector<Sample>& constellation,
                                    const Settings& settings)
{
    in_range("num_antennas", num_antennas, 1, underdetermined::kMostAntennas);
    in_range("num_sources", num_sources, 1, kMostTransmitters);
    const auto [samples_per_symbol, excess_bw, lookahead] = settings;
    in_range("lookahead", lookahead, 0, 1 << 20);
    require(samples_per_symbol >= 2 && samples_per_symbol <= 64,
            "samples_per_symbol must be 1, or from 2 to 64, not ", samples_per_symbol,
            ": resample the antennas first");
    in_range("excess_bw", excess_bw, 0.15, 1);
    return std::make_unique<ShapedEngine>(num_antennas, num_sources, order_of(constellation),
                                          settings);
}

} // namespace amlss::shaped
