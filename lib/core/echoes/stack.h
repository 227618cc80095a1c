#pragma once

#include "core/samples/window.h"

namespace amlss::echoes
{

using kernels::Plane;
using linear::Layout;

/// Weights in the form of Status::demixing, that change at a steady rate.
struct Filter {
    Vector weights, slope; ///< The slope is for one sample.
    double time = 0;       ///< In samples of the stream.

    Vector at(double when) const { return weights + (when - time) * slope; }
};

/// The part of the antennas' signals that filters of one output explain, if they may drift.
struct Image {
    Matrix basis;      ///< Its square is the moments of that part, in the stack's coordinates.
    Matrix lagged;     ///< The stack's correlations with the output at each lag.
    Matrix paths;      ///< Antennas x lags: the filters from the output to the antennas.
    double power = 0;  ///< On all antennas, of the steady part.
    double drift = 0;  ///< And of the part that turns its direction through the window.
    double chance = 0; ///< What chance adds to the drift, which is taken off.
    Complex trend{};   ///< The transmitter is heard as the output times 1 + trend ramp.
    Vector ramped{};   ///< The v of the output times the ramp.
};

/// A window of samples as one white vector of all taps of all antennas.
///
/// An output is v^H times that vector, and has the power |v|^2. In a moving stack each input comes
/// twice, once times a ramp, so that v stands for weights that change through the window.
class Stack
{
public:
    explicit Stack(const Layout& layout);

    /// Takes `length` samples that begin at `start`. Returns whether they are enough.
    bool load(Inputs antennas, size_t length, uint64_t start, bool is_moving);

    const Layout& layout() const { return layout_; }
    int size() const { return whitening_.rows(); }
    bool is_moving() const { return channels_ > layout_.antennas; }
    const Vector& dc() const { return dc_; }
    std::vector<int> bad_antennas() const;

    /// The samples between the ends, on which all is measured.
    size_t length() const { return length_ - 2 * edge_; }
    double count() const { return count_; }
    const float* present() const { return window_.present() + edge_; }

    /// Column a is the v of antenna a as it is.
    const Matrix& antennas() const { return antennas_; }

    /// Whitens the antennas. Only there is a weak source's channel not lost in a strong one's
    /// errors.
    const Matrix& spatial() const { return spatial_; }

    Vector coordinates(const Filter& filter) const;
    Filter filter(const Vector& v) const;

    /// The part of a v that only the ramp can give.
    auto slope_of(Vector& v) const { return v.tail(size() - layout_.inputs()); }

    /// The output, between the ends. It holds until the next call that takes a v.
    Plane output(const Vector& v);

    /// Its samples for each independent one.
    double span_of(Plane output) const;

    /// The mean of the white vector times the conjugate of a signal between the ends.
    Vector correlation(Plane signal) const;

    /// One input between the ends, before it is whitened, and what whitens moments of the inputs.
    Plane input(int index) const { return shifted(taps_[index], edge_); }
    Matrix whitened(const Matrix& moments) const;

    Image image(const Vector& v);

    /// The power that the weakest direction at each frequency gives an output: its noise, or more.
    double floor_in(const Vector& v) const;
    const RealVector& floor() const { return floor_; }

    /// The gains of each row of taps at twice as many frequencies as the stack has taps.
    Matrix responses(const Matrix& taps) const;

private:
    static Plane shifted(Plane x, ptrdiff_t by) { return {x.re + by, x.im + by}; }
    void lay_out();
    Plane render(const Vector& v, size_t beyond);
    Matrix moments(const kernels::Planes& a, int a_rows, int a_taps, const kernels::Planes& b,
                   int b_rows, int b_taps) const;
    void measure_floor();

    const Layout layout_;
    const int lags_;    // that an image spans
    const size_t edge_; // at each end, into which taps and lags reach
    linear::Window window_;
    kernels::Planes scratch_, signals_, outputs_;
    std::vector<Plane> taps_;
    Eigen::ArrayXf ramp_;
    size_t length_ = 0;
    int channels_ = 0;
    double count_ = 0, middle_ = 0;
    Vector dc_;
    Matrix spatial_, colouring_;     // whiten the antennas, and undo that
    Matrix whitening_, unwhitening_; // the same for the stack
    Matrix antennas_;
    RealVector floor_;
};

} // namespace amlss::echoes
