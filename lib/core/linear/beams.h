#pragma once

#include "core/matrix.h"

namespace amlss::linear
{

/// The weights of all ports, as kernels::beamform takes them.
struct Beams {
    static constexpr int kSilent = -1;

    /// Every port starts silent.
    Beams(int num_ports, int rows) : weights(num_ports * rows), identities(num_ports, kSilent) {}

    int num_ports() const { return identities.size(); }
    int rows() const { return weights.size() / identities.size(); }
    bool is_silent(int port) const { return identities[port] == kSilent; }

    Eigen::Map<Eigen::VectorXcf> of(int port) { return {&weights[port * rows()], rows()}; }
    Eigen::Map<const Eigen::VectorXcf> of(int port) const
    {
        return {&weights[port * rows()], rows()};
    }

    /// Makes the port put out w^H x.
    void point(int port, int identity, const Vector& w)
    {
        of(port) = w.conjugate().cast<Sample>();
        identities[port] = identity;
    }

    void copy_port(const Beams& from, int port)
    {
        of(port) = from.of(port);
        identities[port] = from.identities[port];
    }

    /// For each port, the column of the source that it hears in samples with these moments.
    Matrix columns(const Matrix& moments) const
    {
        const Eigen::Map<const Eigen::MatrixXcf> all(weights.data(), rows(), num_ports());
        Matrix heard = moments * Matrix(all.cast<Complex>().conjugate());
        heard.row(0).setZero();
        return heard;
    }

    std::vector<Sample> weights; ///< One row for each port.
    std::vector<int> identities; ///< Of each port's source, or kSilent.
};

} // namespace amlss::linear
