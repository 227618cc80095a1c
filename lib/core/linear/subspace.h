#pragma once

#include "core/linear/eigenvectors.h"
#include "core/linear/window.h"

namespace amlss::linear
{

/// The principal axes of the inputs, after each is divided by its noise amplitude.
///
/// In whitened coordinates, axis 0 is the constant, axes 1 to rank() hold the signals, the rest
/// up to live() hold the noise floor, and any beyond are unused. Weights w = whitening() v give
/// the output w^H x, whose power is |v|^2 and whose column of the mixing is colouring() v.
class Subspace
{
public:
    explicit Subspace(const Layout& layout);

    /// Decides afresh on bad inputs, noise amplitudes, DC and rank. `count` is of independent
    /// samples.
    void analyse(const Matrix& moments, double count, bool mean_is_dc = false);

    /// Whether the moments have a mean that analyse() did not see.
    bool has_new_mean() const { return !has_dc_ && !has_carrier_ && has_mean(); }

    /// Whether analyse() took a mean for a source's own carrier.
    bool has_carrier() const { return has_carrier_; }

    /// Follows new moments under the same decisions, without allocating.
    void update(const Matrix& moments, double count);

    /// Tries to explain all that the columns of `signals` (whitened) leave as noise of unequal
    /// power on the inputs. If it can, that becomes the noise, and the axes change.
    bool explain_rest_as_noise(const Matrix& signals);

    int rank() const { return rank_; }
    void set_rank(int rank) { rank_ = std::min(rank, live_); }
    int live() const { return live_; }
    int floor_size() const { return live_ - rank_; }
    bool has_dc() const { return has_dc_; }
    double count() const { return count_; }

    /// How many axes stand clear of the lowest ones.
    int counted_rank() const;

    /// The largest ratio of eigenvalues that chance gives among `size` axes of noise.
    double chance_spread(int size) const;

    /// The mean power of the floor's axes, or 0 if there are none.
    double floor_level() const;

    /// Whether other moments have different inputs dead or duplicated.
    bool faults_differ(const Matrix& moments) const;

    const Matrix& moments() const { return moments_; }
    const RealVector& powers() const { return powers_; }
    const Matrix& whitening() const { return whitening_; }
    const Matrix& colouring() const { return colouring_; }

    /// The v of weights w, and their output's power. The second does not allocate.
    Vector whitened(const Vector& weights) const;
    double output_power(const Vector& weights) const;

    /// One over each input's relative noise amplitude; 0 for a bad input and for the constant.
    const RealVector& gains() const { return gains_; }

private:
    bool is_faulty(const Matrix& moments, int row) const;
    bool has_mean() const;
    void decompose();
    void choose_gains();
    void choose_dc(bool mean_is_dc);

    Layout layout_;
    Eigenvectors solver_;
    Matrix moments_, scaled_, whitening_, colouring_;
    RealVector gains_, powers_;
    double count_ = 0;
    int live_ = 0, rank_ = 0;
    bool has_dc_ = false, has_carrier_ = false;
};

} // namespace amlss::linear
