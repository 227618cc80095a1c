#include "core/scoring/delay_search.h"

#include "core/scoring/line_kernels.h"

#include <numeric>

namespace amlss::scoring
{

namespace
{
constexpr int64_t kShortestBlock = 4096; // shows a signal 20 dB under the rest of its port
constexpr size_t kMostBlocks = 4;        // of a long record, the loudest are enough
constexpr int64_t kTurnLag = 17; // samples; oversampled signals change in it, and gains do not

double energy_in(const Signal& signal, Span span)
{
    span = span.within(signal.span);
    return span.size() ? energy(signal.at(span.first), span.size()) : 0;
}

/// Those in which neither is silent, the loudest first.
std::vector<Span> loudest(const Signal& sent, const Signal& port, const std::vector<Span>& blocks,
                          int64_t centre, int64_t reach)
{
    std::multimap<double, Span, std::greater<>> ranked;
    for (const Span block : blocks)
        ranked.emplace(energy_in(sent, block) * energy_in(port, block.moved(centre).widened(reach)),
                       block);
    std::vector<Span> kept;
    for (const auto& [loudness, block] : ranked)
        if (loudness > 0 && kept.size() < kMostBlocks)
            kept.push_back(block);
    return kept;
}
} // namespace

std::array<int64_t, 2> DelaySearch::peaks(const Signal& sent, const Signal& port, Span span,
                                          int64_t centre, int64_t reach)
{
    const int64_t longest = std::min(span.size(), std::max(kShortestBlock, reach) * 2);
    const size_t size = linear::power_of_two(longest + 2 * reach);
    const int64_t room = size - 2 * reach; // cut() may add a quarter
    const auto blocks =
        loudest(sent, port, cut(span, span.size() <= room ? room : room * 4 / 5), centre, reach);
    std::array<int64_t, 2> found = {centre, centre};
    if (blocks.empty())
        return found;

    Fft& fft = transforms_.of_size(size);
    for (const bool turns : {false, true}) {
        std::vector<float> powers(2 * reach + 1);
        sent_bins_.resize(size);
        for (const Span block : blocks) {
            transform(sent, block, turns, fft);
            std::copy_n(fft.bins(), size, sent_bins_.data());
            transform(port, block.moved(centre).widened(reach), turns, fft);
            Sample* const bins = fft.bins();
            for (size_t bin = 0; bin < size; ++bin)
                bins[bin] *= std::conj(sent_bins_[bin]);
            fft.inverse();
            for (size_t lag = 0; lag < powers.size(); ++lag)
                powers[lag] += std::norm(fft.time()[lag]);
        }
        found[turns] += std::max_element(powers.begin(), powers.end()) - powers.begin() - reach;
    }
    return found;
}

/// At unit energy, and without the mean, which looks the same at every delay.
void DelaySearch::transform(const Signal& signal, Span span, bool turns, Fft& fft)
{
    const Span known = span.within(signal.span);
    excerpt_.resize(known.size() + kTurnLag);
    signal.copy({known.first - kTurnLag, known.first + known.size()}, excerpt_.data());
    const float scale = 1 / std::sqrt(energy(excerpt_.data(), excerpt_.size()));
    for (Sample& sample : excerpt_)
        sample *= scale;

    std::fill_n(fft.time(), sent_bins_.size(), Sample());
    Sample* const values = fft.time() + (known.first - span.first);
    for (int64_t time = 0; time < known.size(); ++time)
        values[time] = excerpt_[time + kTurnLag] * (turns ? std::conj(excerpt_[time]) : 1);
    const Sample mean = std::reduce(values, values + known.size()) / float(known.size());
    for (int64_t time = 0; time < known.size(); ++time)
        values[time] -= mean;
    fft.forward();
}

} // namespace amlss::scoring
