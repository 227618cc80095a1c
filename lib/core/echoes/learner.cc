#include "core/echoes/learner.h"

#include "core/kernels/beamform.h"
#include "core/runtime/windows.h"

namespace amlss::echoes
{

namespace
{
/// Samples for each weight in the first window, and in the longest, whose error is then 0.1%.
constexpr size_t kFirstPerWeight = 24, kLongestPerWeight = 400;
constexpr size_t kShortestWindow = 512, kLeastLongest = 16384, kMostLongest = 65536;

/// While anything changes, a window is fitted this many times as it passes. A still scene rests
/// for up to the second number of windows.
constexpr size_t kFitsPerWindow = 4, kLongestRest = 8;

/// During a rest, so many samples in every so many show whether a level has changed by this factor.
constexpr size_t kProbeLength = 256, kProbeInterval = 2048;
constexpr double kLevelChange = 1.5;

/// Filters get a slope where the channels' drift has this share of the weakest source's power. The
/// window is then so long that their bend has the second share, and ten times that at its end.
constexpr double kMostDrift = 0.002, kMostBend = 0.001;

/// Moving weights are renewed this often, in samples.
constexpr size_t kRenewal = 64;

/// Slopes double the weights, and a fit costs the cube of their number.
constexpr int kMostMovingInputs = 128;

double mean_power(Inputs in, int rows, size_t length)
{
    double sum = 0;
    for (int row = 0; row < rows; ++row)
        sum += Eigen::Map<const Eigen::VectorXcf>(in[row], length).cast<Complex>().squaredNorm();
    return sum / length;
}
} // namespace

Learner::Learner(const Layout& layout, int num_ports, linear::Schedule& schedule)
    : layout_(layout),
      first_window_(
          std::max(linear::power_of_two(kFirstPerWeight * layout.inputs()), kShortestWindow)),
      longest_window_(std::clamp(linear::power_of_two(kLongestPerWeight * layout.inputs()),
                                 kLeastLongest, kMostLongest)),
      schedule_(schedule), history_(layout.antennas), stack_(layout), pins_(num_ports)
{
    reset();
}

void Learner::begin_window()
{
    began_ = fitted_at_ = position_;
    window_ = hop_ = first_window_;
    due_ = position_ + hop_;
    is_moving_ = false;
}

void Learner::reset()
{
    members_.clear();
    prefixes_.clear();
    schedule_.post(position_, schedule_.silence());
    begin_window();
}

void Learner::retune()
{
    is_retuned_ = true;
    begin_window();
}

void Learner::skip(size_t count)
{
    position_ += count;
    began_ = fitted_at_ = position_;
    due_ = position_ + window_;
}

void Learner::load(linear::Beams beams)
{
    reset();
    for (int port = 0; port < beams.num_ports(); ++port) {
        if (beams.of(port).isZero(0))
            continue;
        Member& member = members_.emplace_back();
        member.port = port;
        member.source.noise = 0;
        member.is_present = member.source.has_shape = true;
        member.source.id = beams.ids[port] = next_id_++ & INT32_MAX;
        member.source.filter = member.source.probe = {
            beams.of(port).tail(layout_.inputs()).cast<Complex>(), Vector::Zero(layout_.inputs())};
    }
    schedule_.post(position_, beams);
    due_ = position_ + (window_ = longest_window_ / 2); // or a rough fit would replace them
}

void Learner::pin(int port, const Vector& column)
{
    pins_[port].column = column;
    due_ = std::min(due_, std::max(position_ + 1, began_ + first_window_));
}

size_t Learner::observe(Inputs in, size_t count)
{
    const uint64_t probe = (position_ / kProbeInterval + 1) * kProbeInterval;
    count = std::min<uint64_t>(count, std::min(due_, probe) - position_);
    history_.append(in, count, position_, linear::before(position_, longest_window_));
    position_ += count;
    const uint64_t soon = position_ + window_ / kFitsPerWindow;
    if (position_ == probe && due_ > soon && fitted_at_ > began_ && has_level_changed()) {
        due_ = soon, hop_ = window_ / kFitsPerWindow;
        if (std::none_of(members_.begin(), members_.end(), std::mem_fn(&Member::is_present)))
            begin_window();
    }
    if (position_ == due_)
        fit();
    return count;
}

void Learner::finish()
{
    if (position_ > fitted_at_ && (is_moving_ || position_ - began_ <= window_ || hop_ < window_))
        fit();
}

bool Learner::has_level_changed()
{
    const auto differs = [](double power, double expected) {
        return !(power <= kLevelChange * expected && expected <= kLevelChange * power);
    };
    const Inputs antennas = history_.from(position_ - kProbeLength);
    std::array<const Sample*, linear::kMaxInputs> inputs;
    for (int index = 0; index < layout_.inputs(); ++index)
        inputs[index] = antennas[index % layout_.antennas] - index / layout_.antennas;
    std::array<Sample, kProbeLength> samples;
    Sample* const y = samples.data();
    return differs(mean_power(antennas, layout_.antennas, kProbeLength), input_power_) ||
           std::any_of(members_.begin(), members_.end(), [&](const Member& member) {
               if (!member.is_present || member.port < 0)
                   return false;
               kernels::beamform(schedule_.latest().of(member.port).data(), inputs.data(),
                                 layout_.inputs(), &y, 1, kProbeLength);
               return differs(mean_power(&y, 1, kProbeLength), member.gain * member.gain);
           });
}

void Learner::fit()
{
    const size_t length = std::min<uint64_t>(window_, position_ - began_);
    const uint64_t start = position_ - length;
    std::vector<Source> known, found;
    for (const Member& member : members_)
        if (member.is_present)
            known.push_back(member.source);
    const Inputs antennas = history_.from(start);
    input_power_ = mean_power(antennas, layout_.antennas, length);
    const bool is_usable = stack_.load(antennas, length, start, is_moving_);
    bad_antennas_.clear();
    dc_.setZero(layout_.antennas);
    rest_ = {};
    if (is_usable) {
        found = extract(stack_, known, prefixes_, transforms_);
        remember_prefixes(found);
        bad_antennas_ = stack_.bad_antennas();
        dc_ = stack_.dc();
        Vector rest = stack_.antennas().col(0);
        for (const Source& source : found)
            rest -= source.image.basis * (source.image.basis.adjoint() * stack_.antennas().col(0));
        if (!found.empty())
            rest_ = stack_.filter(rest);
    }
    const bool has_news = admit(std::move(found));
    hand_out_ports();
    if (trace_)
        trace_->push_back({position_,
                           has_news ? "took a new scene" : "kept the scene",
                           length,
                           {},
                           int(std::count_if(members_.begin(), members_.end(),
                                             std::mem_fn(&Member::is_present)))});
    // A slope is best in the middle of its window, where the last fit has served until now.
    const bool serves_all = has_news || start == began_ || !is_moving_;
    const uint64_t from = serves_all ? start : start + (length - std::min(hop_, length)) / 2;
    if (has_news)
        hop_ = 0;
    set_pace(length);
    fitted_at_ = position_;
    due_ = position_ + hop_;
    post(std::max(from, linear::before(position_, lookahead_)));
}

void Learner::remember_prefixes(const std::vector<Source>& found)
{
    std::vector<linear::Prefix> heard;
    for (const Source& source : found)
        if (source.prefix)
            heard.push_back(*source.prefix);
    if (!heard.empty())
        prefixes_ = heard;
}

void Learner::set_pace(size_t length)
{
    double drift = 0, bend = 0, weakest = HUGE_VAL;
    size_t shortest = first_window_;
    bool holds = hop_ > 0;
    for (const Member& member : members_) {
        if (!member.is_present)
            continue;
        const Source& source = member.source;
        drift += std::max(source.image.drift - (is_moving_ ? 0 : source.image.chance), 0.0);
        bend += bend_of(source);
        weakest = std::min(weakest, source.image.power);
        shortest = std::max(shortest, source.shortest_window * (is_moving_ ? 1 : 2));
        holds &= !member.has_drifted;
    }
    const bool was_moving = is_moving_, is_full = length >= longest_window_;
    is_moving_ = layout_.inputs() <= kMostMovingInputs &&
                 (drift > kMostDrift * weakest || (was_moving && !is_full));
    if (!is_moving_) {
        window_ = std::min(2 * length, longest_window_);
        hop_ = !is_full ? window_ - length
               : holds  ? std::min(2 * hop_, kLongestRest * window_)
                        : window_ / kFitsPerWindow;
        return;
    }
    // The bend's power grows with the fourth power of the length.
    const double factor = std::pow(kMostBend * weakest / (bend + 1e-300), 0.25);
    window_ = std::min<size_t>(std::max<size_t>(length * std::clamp(factor, 0.5, 1.5), shortest),
                               longest_window_);
    hop_ = window_ / kFitsPerWindow;
}

void Learner::post(uint64_t from)
{
    linear::Beams beams = schedule_.silence();
    const auto set = [&](int port, const Vector& weights, const Vector& dc) {
        auto row = beams.of(port);
        row.tail(layout_.inputs()) = weights.cast<Sample>();
        row[0] = Sample(-weights.cwiseProduct(dc.replicate(layout_.taps, 1)).sum());
        if (!row.allFinite())
            row.setZero();
    };
    const bool has_slope = rest_.slope.size() && stack_.is_moving();
    for (uint64_t time = from; time == from || (has_slope && time < due_); time += kRenewal) {
        const double middle = time + kRenewal / 2;
        for (const Member& member : members_)
            if (member.is_present && member.port >= 0) {
                set(member.port, member.gain * member.source.filter.at(middle), dc_);
                beams.ids[member.port] = member.source.id;
            }
        if (rest_.weights.size())
            set(beams.num_ports(), rest_.at(middle), 0 * dc_);
        schedule_.post(time, beams);
    }
}

void Learner::report(Status& status, bool also_absent) const
{
    const linear::Beams& beams = schedule_.latest();
    for (int port = 0; port < beams.num_ports(); ++port) {
        status.active[port] = !beams.is_silent(port);
        status.demixing.emplace_back(beams.of(port).begin() + 1, beams.of(port).end());
    }
    status.bad_antennas = bad_antennas_;
    int reported = 0;
    for (const Member& member : members_) {
        if (member.port < 0 || !(member.is_present || also_absent))
            continue;
        const Source& source = member.source;
        // A filter has shown nothing until the next one has borne it out.
        const bool is_untried = member.unforeseen == 1 || is_retuned_;
        const double drift = is_moving_ && !is_untried ? member.unforeseen : 0;
        const double error = std::clamp(source.noise + source.leak + drift, 1e-6, 1.0);
        const double in_band = std::max(error - source.noise * (1 - source.band_share), 1e-6);
        const Doubt doubt = source.is_mixture             ? Doubt::mixture
                            : is_untried && !also_absent  ? Doubt::acquiring
                            : drift > linear::kSharpError ? Doubt::too_fast
                                                          : Doubt::none;
        report_claim({doubt, 1 / error - 1, (1 - error) / in_band, source.band, source.id},
                     member.port, status);
        status.model_fit += 1 - error;
        ++reported;
        for (int antenna = 0; antenna < source.column.size(); ++antenna)
            if (const Sample gain(source.column[antenna] / member.gain);
                std::isfinite(std::abs(gain)))
                status.mixing[antenna][member.port] = gain;
    }
    status.model_fit /= std::max(reported, 1);
}

} // namespace amlss::echoes
