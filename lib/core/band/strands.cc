#include "core/band/strands.h"

#include "core/numerics/chance.h"

#include <numeric>

namespace amlss::wideband
{

namespace
{
/// A direction goes on in a cell whose signal subspace holds this share of it.
constexpr double kHeldShare = 0.75;

/// Neighbours this alike are one transmitter, as the lobes of square pulses are.
constexpr double kAlike = 0.85;

/// The share of a strand's power that is left out at each end.
constexpr double kSkirt = 5e-5;

void append_column(Matrix& matrix, const Vector& column)
{
    matrix.conservativeResize(column.size(), matrix.cols() + 1);
    matrix.rightCols(1) = column;
}

/// Takes out of `columns` their part along orthonormal `axes`.
void deflate(Matrix& columns, const Matrix& axes)
{
    const Matrix along = axes.adjoint().lazyProduct(columns);
    columns -= axes.lazyProduct(along);
}

Cells without_skirts(int first, const std::vector<double>& powers)
{
    const double spared = kSkirt * std::reduce(powers.begin(), powers.end());
    const auto skirt = [&](auto cell) {
        int count = 0;
        for (double sum = *cell; sum < spared; sum += *++cell)
            ++count;
        return count;
    };
    const int low = skirt(powers.begin());
    return {first + low, int(powers.size()) - low - skirt(powers.rbegin())};
}
} // namespace

Strands::Strands(int num_antennas, double count)
    : least_to_go_on_(std::pow(1 + std::sqrt(num_antennas / count), 2)),
      least_to_begin_(linear::chance_spread(num_antennas, count)), directions_(num_antennas, 0)
{
    for (int size = 1; size <= num_antennas; ++size)
        solvers_.emplace_back(size);
}

const linear::Eigenvectors& Strands::axes_of(const Matrix& hermitian)
{
    linear::Eigenvectors& solver = solvers_[hermitian.rows() - 1];
    solver.compute(hermitian);
    return solver;
}

void Strands::add(int cell, const Matrix& moments)
{
    const linear::Eigenvectors& axes = axes_of(moments);
    const int rank = (axes.values().array() > least_to_go_on_).count();
    if (rank == 0 || (!live_.empty() && live_[0].end() != cell))
        end_all();
    if (rank == 0)
        return;
    const Matrix subspace = axes.vectors().leftCols(rank);
    const RealVector powers = axes.values().head(rank);
    Matrix kept(rank, 0); // the strands' directions, on the subspace's axes
    carry_on(subspace, kept);
    begin_new(cell, powers, kept);
    directions_ = subspace.lazyProduct(kept);
    for (size_t i = 0; i < live_.size(); ++i) {
        Strand& strand = live_[i];
        // Capon's estimate, to which the others in the cell add little.
        strand.powers.push_back(1 / kept.col(i).cwiseAbs2().cwiseQuotient(powers).sum());
        if (strand.powers.back() > strand.peak)
            strand.peak = strand.powers.back(), strand.at_peak = directions_.col(i);
    }
}

/// A strand's direction is known only apart from its elders'. So when an elder ends, any blend
/// with that one's direction may be what goes on.
void Strands::carry_on(const Matrix& subspace, Matrix& kept)
{
    Matrix blends(subspace.cols(), 0);
    for (int old = 0, i = 0; old < directions_.cols(); ++old) {
        append_column(blends, subspace.adjoint().lazyProduct(directions_.col(old)));
        deflate(blends, kept);
        const linear::Eigenvectors& held = axes_of(blends.adjoint().lazyProduct(blends));
        if (held.values()[0] > kHeldShare) {
            blends = blends.lazyProduct(held.vectors()).eval();
            append_column(kept, blends.col(0).normalized());
            remove_column(blends, 0);
            ++i;
        } else {
            ended_.push_back(std::move(live_[i]));
            live_.erase(live_.begin() + i);
        }
    }
}

void Strands::begin_new(int cell, const RealVector& powers, Matrix& kept)
{
    if (kept.cols() == kept.rows())
        return;
    Matrix root = powers.cwiseSqrt().cast<Complex>().asDiagonal();
    deflate(root, kept);
    const linear::Eigenvectors& rest = axes_of(root.lazyProduct(root.adjoint()));
    for (int i = 0; kept.cols() < kept.rows() && rest.values()[i] > least_to_begin_; ++i) {
        append_column(kept, rest.vectors().col(i));
        live_.push_back({cell, {}, {}});
    }
}

void Strands::end_all()
{
    std::move(live_.begin(), live_.end(), std::back_inserter(ended_));
    live_.clear();
    directions_.resize(Eigen::NoChange, 0);
}

/// The strongest first, so that a main lobe gathers the others.
void Strands::join_neighbours()
{
    std::stable_sort(ended_.begin(), ended_.end(),
                     [](const Strand& a, const Strand& b) { return a.peak > b.peak; });
    for (size_t i = 0; i < ended_.size(); ++i)
        for (size_t j = i + 1; j < ended_.size(); ++j) {
            Strand &strong = ended_[i], &weak = ended_[j];
            const int gap = std::max(strong.first - weak.end(), weak.first - strong.end());
            const int reach = std::min(strong.powers.size(), weak.powers.size()) / 2;
            if (gap < 0 || gap > std::max(kBridgedCells, reach) ||
                std::norm(strong.at_peak.dot(weak.at_peak)) < kAlike - 1 / weak.peak)
                continue;
            if (weak.first < strong.first)
                std::swap(strong.first, weak.first), std::swap(strong.powers, weak.powers);
            strong.powers.resize(weak.first - strong.first);
            strong.powers.insert(strong.powers.end(), weak.powers.begin(), weak.powers.end());
            ended_.erase(ended_.begin() + j);
            j = i;
        }
}

std::vector<Cells> Strands::finish()
{
    end_all();
    join_neighbours();
    std::vector<Cells> found;
    for (const Strand& strand : ended_)
        if (strand.peak > least_to_begin_)
            found.push_back(without_skirts(strand.first, strand.powers));
    return found;
}

} // namespace amlss::wideband
