#include "core/underdetermined/shaped/scene.h"

#include <Eigen/Cholesky>

#include <algorithm>

namespace amlss::shaped
{

void Transmitter::move_to(double time)
{
    const double next = instant + std::ceil((time - instant) / period) * period;
    phase = std::remainder(phase_at(next), 2 * M_PI);
    instant = next;
}

Matrix Scene::columns() const
{
    Matrix all(noise.rows(), size());
    for (int index = 0; index < size(); ++index)
        all.col(index) = transmitters[index].column;
    return all;
}

Matrix Scene::beams() const
{
    return noise.llt().solve(columns());
}

void Scene::remove(int index)
{
    noise += transmitters[index].column.lazyProduct(transmitters[index].column.adjoint());
    transmitters.erase(transmitters.begin() + index);
}

std::vector<double> Scene::margins(int order) const
{
    const Matrix gram = columns().adjoint().lazyProduct(beams());
    std::vector<double> least(size(), INFINITY);
    std::vector<int> members;
    for (int group = 1; group < 1 << size(); ++group) {
        members.clear();
        for (int index = 0; index < size(); ++index)
            if (group >> index & 1)
                members.push_back(index);
        Matrix part = gram(members, members);
        part.diagonal().array() += 1;
        const double margin = log_determinant(part) / members.size() - std::log(order);
        for (const int index : members)
            least[index] = std::min(margin, least[index]);
    }
    return least;
}

bool Scene::is_proven(int order) const
{
    const std::vector<double> all = margins(order);
    return std::all_of(all.begin(), all.end(), [](double margin) { return margin > kLeastMargin; });
}

double log_determinant(const Matrix& matrix)
{
    return 2 * matrix.llt().matrixLLT().diagonal().real().array().log().sum();
}

Matrix whitener_of(const Matrix& covariance)
{
    return covariance.llt().matrixL().solve(Matrix::Identity(covariance.rows(), covariance.rows()));
}

} // namespace amlss::shaped
