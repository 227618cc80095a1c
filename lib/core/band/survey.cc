#include "core/band/survey.h"

#include "core/band/strands.h"
#include "core/numerics/chance.h"
#include "core/numerics/products.h"

namespace amlss::wideband
{

namespace
{
constexpr int64_t kNever = INT64_MAX;

/// Frames from a request to its survey, so that this sees more than a transmitter's first moment.
constexpr int kDelay = 2;

/// Weak signals raise no alarm, so all cells are surveyed now and then: at last this seldom.
constexpr int64_t kLongestRoutine = 512;

/// The noise is the median of this many probes, of this many cells each.
constexpr int kProbes = 63, kProbeCells = 8;

/// Where a simulation has no noise, it is taken to lie this far below the strongest cell.
constexpr double kDynamicRange = 1e-9;

/// If the antennas predict this share of each other over most of the band, that is no noise.
constexpr double kPredicted = 0.1;

/// A fragment is compared with at least this many cells on each side. No direction stands out in it
/// by more than this many times its power does.
constexpr int kBeside = 16;
constexpr double kFragmentGain = 4;

/// What a level that is not seen again keeps of itself from frame to frame.
constexpr double kFading = 0.995;

double median(Eigen::ArrayXd values)
{
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
}
} // namespace

Survey::Survey(const Spectra& spectra) : spectra_(spectra), circle_(spectra.framing().cells())
{
    restart();
}

void Survey::restart()
{
    gains_.setZero(spectra_.num_antennas());
    expected_.setZero(circle_);
    requested_.setOnes(circle_);
    due_ = spectra_.oldest() + kSurveyFrames - 1;
    routine_interval_ = 2 * kSurveyFrames;
    routine_at_ = due_ + routine_interval_;
}

/// A stream's abrupt ends spread its signals over the band, so those frames serve only if no other
/// can. Returns the independent samples in a cell.
double Survey::choose_frames(std::optional<int64_t> length)
{
    first_ = std::max(spectra_.oldest(), spectra_.newest() + 1 - kSurveyFrames);
    last_ = spectra_.newest();
    const int64_t hop = spectra_.framing().hop();
    const int64_t whole_first = std::max(first_, spectra_.first() + 1),
                  whole_last = length ? spectra_.first() + *length / hop - 1 : last_;
    if (whole_first <= whole_last)
        first_ = whole_first, last_ = whole_last;
    const int64_t samples = (last_ + 1 - first_) * hop;
    return double(kCell) * std::min(samples, length.value_or(samples)) / spectra_.framing().size;
}

/// Each cell's mean power in these frames, over that of the noise.
Eigen::ArrayXd Survey::levels(int64_t first, int64_t last) const
{
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(circle_);
    const double terms =
        kCell * (last + 1 - first) * std::max<double>((gains_.array() > 0).count(), 1);
    for (int64_t frame = first; frame <= last; ++frame)
        for (int antenna = 0; antenna < gains_.size(); ++antenna)
            sum += std::pow(gains_[antenna], 2) / terms *
                   Eigen::Map<const Eigen::ArrayXd>(spectra_.powers(frame, antenna), circle_);
    return sum;
}

void Survey::watch()
{
    const int64_t now = spectra_.newest();
    if (now >= routine_at_ || gains_.isZero(0)) {
        request({0, circle_});
        routine_interval_ =
            std::min((now >= routine_at_ ? 8 : 1) * routine_interval_, kLongestRoutine);
        routine_at_ = now + routine_interval_;
    }
    // A signal is the same on every antenna, so its power varies more by chance than the noise's.
    const double terms = kCell * gains_.size();
    const double noise_limit = linear::chance_gain(terms) / terms * M_SQRT2,
                 signal_limit = linear::chance_gain(kCell) / kCell * M_SQRT2;
    expected_ *= kFading;
    const Eigen::ArrayXd level = levels(now, now);
    for (int cell = 0; cell < circle_; ++cell)
        if (level[cell] > noise_limit + signal_limit * expected_[cell])
            request({cell, 1});
}

void Survey::request(const Cells& cells)
{
    for (int cell = cells.first; cell < cells.end(); ++cell)
        requested_[wrapped(cell, circle_)] = true;
    if (due_ == kNever)
        due_ = spectra_.newest() + kDelay;
}

void Survey::forget(const Cells& cells)
{
    const Eigen::ArrayXd level = levels(spectra_.newest(), spectra_.newest());
    for (int index = cells.first; index < cells.end(); ++index) {
        const int cell = wrapped(index, circle_);
        expected_[cell] = std::clamp(level[cell] - 1, 0.0, expected_[cell]);
    }
}

bool Survey::is_requested(const Cells& cells) const
{
    for (int cell = cells.first; cell < cells.end(); ++cell)
        if (requested_[wrapped(cell, circle_)])
            return true;
    return false;
}

/// The mean of x x^H over the bins of cells that do not wrap.
Matrix Survey::moments(const Cells& cells) const
{
    const int size = gains_.size(), width = cells.count * kCell;
    const int64_t frames = last_ + 1 - first_;
    Matrix bins(size, width * frames), sums = Matrix::Zero(size, size);
    for (int frame = 0; frame < frames; ++frame)
        for (int antenna = 0; antenna < size; ++antenna)
            bins.row(antenna).segment(frame * width, width) =
                Eigen::Map<const Eigen::RowVectorXcf>(
                    spectra_.bins(first_ + frame, antenna) + cells.first * kCell, width)
                    .cast<Complex>();
    linear::add_outer(sums, bins, bins, 1.0 / bins.cols());
    return sums;
}

/// An antenna's noise is what the others cannot predict of it, so a full band has a floor too.
/// Returns the share that they do predict. A cell has `count` independent samples.
double Survey::measure_floor(double count)
{
    const int size = gains_.size();
    const double bias = std::max(1 - (size - 1) / (count * kProbeCells), 0.1);
    Eigen::ArrayXXd unpredicted(kProbes, size), powers(kProbes, size);
    for (int probe = 0; probe < kProbes; ++probe) {
        Matrix sums = moments({probe * circle_ / kProbes, kProbeCells});
        Matrix whitening = Matrix::Zero(size, size);
        powers.row(probe) = sums.diagonal().real().transpose();
        sums.diagonal() *= 1 + kDynamicRange;
        linear::whiten(sums, whitening);
        const Eigen::ArrayXd precision = whitening.rowwise().squaredNorm();
        unpredicted.row(probe) = (precision > 0).select(1 / (bias * precision), 0).transpose();
    }
    double predicted = 0;
    for (int antenna = 0; antenna < size; ++antenna) {
        double peak = 0;
        for (int64_t frame = first_; frame <= last_; ++frame) {
            const double* const cells = spectra_.powers(frame, antenna);
            peak = std::max(peak, *std::max_element(cells, cells + circle_));
        }
        const double noise = std::max(median(unpredicted.col(antenna)), kDynamicRange * peak);
        gains_[antenna] = noise > 0 ? 1 / std::sqrt(noise) : 0;
        if (noise > 0)
            predicted +=
                median(1 - unpredicted.col(antenna) / powers.col(antenna).max(noise / 1e3));
    }
    if (!gains_.isZero(0))
        noise_ = (gains_.array() > 0).select(gains_.array().square().inverse(), 0).sum();
    return predicted / size;
}

/// A band is never cut: a request holds for as far as loud cells follow closely on each other.
void Survey::spread_over_loud_cells(const Eigen::Array<bool, Eigen::Dynamic, 1>& loud, int start)
{
    for (const int step : {1, -1})
        for (int turn = 0, reach = 0; turn < circle_; ++turn) {
            const int cell = wrapped(start + step * turn, circle_);
            reach = requested_[cell] || (reach > 0 && loud[cell]) ? kBridgedCells + 1 : reach - 1;
            requested_[cell] = requested_[cell] || (reach > 0 && loud[cell]);
        }
}

/// Where the transmitters of a band have gaps in their spectra, strands end and begin. Such a
/// fragment has no direction that the cells beside it lack.
void Survey::drop_fragments(std::vector<Cells>& found, double count) const
{
    const int size = gains_.size();
    const auto add_signals = [&](Matrix& sum, int first, int end) {
        for (int cell = first; cell < end; ++cell)
            sum += gains_.asDiagonal() * moments({wrapped(cell, circle_), 1}) * gains_.asDiagonal();
    };
    const auto is_fragment = [&, all = found](const Cells& cells) {
        const auto wide = std::find_if(all.begin(), all.end(), [&](const Cells& other) {
            return other.count > 2 * cells.count && other.contains(cells, circle_);
        });
        if (wide == all.end())
            return false;
        const int reach = std::max(kBeside, cells.count);
        Matrix inside = Matrix::Zero(size, size), beside = inside, whitening = inside;
        add_signals(inside, cells.first, cells.end());
        add_signals(beside, cells.first - 1 - reach, cells.first - 1);
        add_signals(beside, cells.end() + 1, cells.end() + 1 + reach);
        linear::Eigenvectors axes(size);
        axes.compute(beside / (2 * reach));
        const bool has_floor = axes.values()[size - 1] < linear::chance_spread(size, count);
        linear::whiten(beside, whitening);
        axes.compute(whitening.adjoint().lazyProduct(inside).lazyProduct(whitening));
        const double loudest = inside.trace().real() / beside.trace().real();
        return (has_floor || cells.count <= kBridgedCells) &&
               axes.values()[0] < std::max(kFragmentGain * loudest, 2.0 * cells.count / reach) &&
               loudest < kFragmentGain;
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_fragment), found.end());
}

std::vector<Cells> Survey::run(std::optional<int64_t> length)
{
    const double count = std::max(choose_frames(length), 1.0);
    const RealVector old_gains = gains_;
    const bool is_filled = measure_floor(count) > kPredicted && requested_.all();
    if (!old_gains.isZero(0))
        expected_ *= gains_.squaredNorm() / old_gains.squaredNorm();
    const Eigen::ArrayXd level = levels(first_, last_);
    const Eigen::Array<bool, Eigen::Dynamic, 1> loud =
        level > 1 + std::sqrt(linear::kSurprise / (count * gains_.size()));
    Eigen::Index start; // the quietest place, where the sweep cuts no signal
    level.head(circle_ / kProbeCells * kProbeCells)
        .reshaped(kProbeCells, Eigen::AutoSize)
        .colwise()
        .sum()
        .minCoeff(&start);
    start = start * kProbeCells + kProbeCells / 2;
    spread_over_loud_cells(loud, start);

    Strands strands(gains_.size(), count);
    for (int turn = start; turn < start + circle_; ++turn)
        if (const int cell = turn % circle_; requested_[cell] && loud[cell])
            strands.add(turn, gains_.asDiagonal() * moments({cell, 1}) * gains_.asDiagonal());
    std::vector<Cells> found = strands.finish();
    drop_fragments(found, count);
    int occupied = 0;
    for (const Cells& cells : found)
        occupied += cells.count;
    if (is_filled && 2 * occupied < circle_) // with as many signals as antennas, they are the floor
        found.push_back({0, circle_});

    expected_ = requested_.select(expected_.max(level - 1), expected_);
    requested_.setZero();
    due_ = kNever;
    return found;
}

} // namespace amlss::wideband
