// Refines lags by likelihood: aligned antennas leave the least power outside the sources' subspace.
#pragma once

#include "core/align/spectra.h"

namespace amlss::alignment
{

/// The parts of the spectrum that each get one covariance.
enum class Parts {
    bands, ///< kBands of them
    pairs, ///< each band with the next
    whole,
};

/// The cost in nats of lags near given ones, for a chosen set of antennas. It is the Gaussian
/// likelihood's log det of the covariance, with each eigenvalue softly capped just above the noise.
/// Without the cap, it would pay to turn one source towards another.
///
/// With one covariance for the whole band it is the most precise, but a wrong delay can merge two
/// sources at different frequencies. With one for each of kBands it cannot.
class LagFit
{
public:
    static constexpr int kBands = 8; // most then hold no edge between sources

    LagFit(Spectra& spectra, const std::vector<int>& antennas, const RealVector& lags);

    const RealVector& centre() const { return centre_; }

    /// The worth of the whole band in independent samples.
    double samples() const { return whole_.samples; }

    /// Makes the costs comparable with those of another fit to the same signals and antennas.
    void adopt_scale(const LagFit& other);

    /// Whether the sources leave a direction free over the whole band, as far as they do in parts.
    bool whole_band_has_room() const;

    /// The lag over which the signals stay like themselves, if they do not repeat.
    double coherence_time() const;

    /// One for each part.
    RealVector costs(const RealVector& lags, Parts parts) const;
    double cost(const RealVector& lags, Parts parts) const { return costs(lags, parts).sum(); }

    /// The best lags near `lags`. The first antenna's stays.
    RealVector minimise(RealVector lags, Parts parts) const;

private:
    /// Neighbouring bins, so close that a small lag turns them all alike.
    struct Cell {
        Matrix covariance; ///< The lower triangle.
        double frequency = 0, power = 0;
    };
    /// A run of cells.
    struct Band {
        size_t first = 0, end = 0;
        int bins = 0;
        double samples = 0, frequency = 0, spread = 0, cap = 0;
    };
    /// The lower triangle of a band's covariance, and all of its first two moments in frequency.
    struct Moments {
        Matrix covariance, linear, square;
    };
    struct Slope {
        RealVector gradient;
        Eigen::MatrixXd hessian;
        Eigen::MatrixXd bound; ///< Steeper than the Hessian, but convex much further out.
    };

    void divide(Spectra& spectra, const std::vector<int>& antennas);
    Band band_of(size_t first, size_t end, int bins, double samples) const;
    std::vector<Band> bands_in(Parts parts) const;
    template <typename Value>
    double median(Value&& of_band) const;
    Moments moments(const Band& band, const RealVector& lags, bool with_slope) const;
    RealVector evaluate(const RealVector& lags, Parts parts, Slope* slope) const;

    RealVector centre_;
    std::vector<Cell> cells_;
    std::vector<Band> bands_;
    Band whole_;
};

} // namespace amlss::alignment
