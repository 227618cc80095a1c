#include "core/band/strands.h"

#include "core/numerics/chance.h"

#include <numeric>
#include <utility>

namespace amlss::wideband
{

namespace
{
/// Multipath may turn a direction by this share in the few cells that it is remembered from.
constexpr double kTurn = 0.06;

/// What the earlier cells keep of their weight in a direction, with each new one.
constexpr double kMemory = 0.75;

/// Neighbours this alike are one transmitter, as the lobes of square pulses are.
constexpr double kAlike = 0.85;

/// Strands of up to so many cells are lines. Those that come from one direction within the second
/// number are one transmitter's, as a tone's sidebands are.
constexpr int kLineCells = 3, kLineReach = 64;

/// The share of a strand's power that is left out at each end, and that tells a line.
constexpr double kSkirt = 5e-5, kLineSkirt = 0.01;

void append_column(Matrix& matrix, const Vector& column)
{
    matrix.conservativeResize(column.size(), matrix.cols() + 1);
    matrix.rightCols(1) = column;
}

/// Makes a column orthonormal to those before it, which are.
void orthonormalise(Matrix& columns, int i)
{
    for (int j = 0; j < i; ++j)
        columns.col(i) -= columns.col(j).dot(columns.col(i)) * columns.col(j);
    columns.col(i).normalize();
}

Cells without_skirts(int first, const std::vector<double>& powers, double share)
{
    const double spared = share * std::reduce(powers.begin(), powers.end());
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
    : count_(count), least_to_go_on_(std::pow(1 + std::sqrt(num_antennas / count), 2)),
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
    const Subspace subspace{axes.vectors().leftCols(rank), axes.values().head(rank)};
    carry_on(subspace);
    begin_new(cell, subspace);
    for (size_t i = 0; i < live_.size(); ++i)
        take_in(subspace, i);
}

/// A direction goes on if no more of it lies outside the subspace than their errors explain.
///
/// It is known only apart from its elders'. So when an elder ends, any blend with that one's
/// direction may be what goes on.
void Strands::carry_on(const Subspace& subspace)
{
    const int rank = subspace.powers.size();
    const double error =
        (2 * (directions_.rows() - rank) + 3) / count_; // at unit SNR, and rarely more
    const RealVector credit =
        (1 + error * subspace.powers.array() / (subspace.powers.array() - 1).square()).sqrt();
    const Matrix old = std::exchange(directions_, Matrix(directions_.rows(), 0));
    Matrix blends(old.rows(), 0);
    for (int index = 0; index < old.cols(); ++index) {
        const int i = directions_.cols();
        append_column(blends, old.col(index));
        const Matrix inside = credit.asDiagonal() * subspace.axes.adjoint().lazyProduct(blends);
        const linear::Eigenvectors& held = axes_of(inside.adjoint().lazyProduct(inside));
        if (i < rank && held.values()[0] > 1 - kTurn - error / live_[i].weight) {
            blends = blends.lazyProduct(held.vectors()).eval();
            append_column(directions_, blends.col(0));
            remove_column(blends, 0);
        } else {
            ended_.push_back(std::move(live_[i]));
            live_.erase(live_.begin() + i);
        }
    }
}

void Strands::begin_new(int cell, const Subspace& subspace)
{
    const int rank = subspace.powers.size();
    if (directions_.cols() == rank)
        return;
    Matrix kept = subspace.axes.adjoint().lazyProduct(directions_);
    for (int i = 0; i < kept.cols(); ++i)
        orthonormalise(kept, i);
    Matrix root = subspace.powers.cwiseSqrt().cast<Complex>().asDiagonal();
    root -= kept.lazyProduct(Matrix(kept.adjoint().lazyProduct(root)));
    const linear::Eigenvectors& rest = axes_of(root.lazyProduct(root.adjoint()));
    for (int i = 0; directions_.cols() < rank && rest.values()[i] > least_to_begin_; ++i) {
        append_column(directions_, subspace.axes.lazyProduct(rest.vectors().col(i)));
        live_.push_back({cell, {}, {}});
    }
}

/// Notes a strand's power in this cell, and turns it towards the subspace as far as that counts.
void Strands::take_in(const Subspace& subspace, int i)
{
    Strand& strand = live_[i];
    const Vector inside = subspace.axes.adjoint().lazyProduct(directions_.col(i)).normalized();
    // Capon's estimate, to which the others in the cell add little.
    const double power = 1 / (inside.cwiseAbs2().cwiseQuotient(subspace.powers).sum() + 1e-30);
    strand.powers.push_back(power);
    directions_.col(i) = kMemory * strand.weight * directions_.col(i) +
                         (power - 1) * subspace.axes.lazyProduct(inside);
    strand.weight = kMemory * strand.weight + power - 1;
    orthonormalise(directions_, i);
    if (strand.weight > strand.most_weight)
        strand.most_weight = strand.weight, strand.at_peak = directions_.col(i);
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
    std::stable_sort(ended_.begin(), ended_.end(), [](const Strand& a, const Strand& b) {
        return a.most_weight > b.most_weight;
    });
    for (Strand& strand : ended_)
        strand.is_line = without_skirts(0, strand.powers, kLineSkirt).count <= kLineCells;
    for (size_t i = 0; i < ended_.size(); ++i)
        for (size_t j = i + 1; j < ended_.size(); ++j) {
            Strand &strong = ended_[i], &weak = ended_[j];
            const int gap = std::max(strong.first - weak.end(), weak.first - strong.end());
            const int reach = strong.is_line && weak.is_line
                                  ? kLineReach
                                  : std::min(strong.powers.size(), weak.powers.size()) / 2;
            if (gap < 0 || gap > std::max(kBridgedCells, reach) ||
                std::norm(strong.at_peak.dot(weak.at_peak)) < kAlike - 1 / weak.most_weight)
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
        found.push_back(without_skirts(strand.first, strand.powers, kSkirt));
    return found;
}

} // namespace amlss::wideband
