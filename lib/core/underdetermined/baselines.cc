// The two methods that the paper compares itself with. They separate whole records, and do not
// judge their own results.
#include "core/checks.h"
#include "core/lock.h"
#include "core/underdetermined/blind_engine.h"
#include "core/underdetermined/engines.h"
#include "core/underdetermined/levels.h"
#include "core/underdetermined/sample_kernel.h"
#include "core/underdetermined/wiener_kernel.h"

#include <limits>

namespace amlss::underdetermined
{

namespace
{
constexpr int kBatch = 16;             // samples that share one mixing matrix
constexpr int kFocussIterations = 15;  // the weights have settled by then
constexpr double kAssumedNoise = 0.01; // of the samples' power, if it is not given
constexpr double kLeastNoise = 1e-6;   // keeps a float solve accurate
constexpr double kLargestStep = 0.3;   // an impulse cannot fold one column onto another
constexpr double kSignSoftness = 1e-4; // FOCUSS leaves a zero source about this much power

class Baseline : public Engine
{
public:
    Baseline(int antennas, int sources)
        : Engine(antennas, sources), raw_(antennas, kBatch + kMaxLanes),
          x_(antennas, kBatch + kMaxLanes), s_(sources, kBatch + kMaxLanes),
          mixing_(Small::Zero(antennas, sources)), variances_(sources, kBatch),
          noise_(antennas, kBatch)
    {
    }

    void reset() override {}

    Status status() const override
    {
        Status status = idle_status();
        status.active.assign(num_sources(), mixing_.norm() > 0);
        for (int port = 0; port < num_sources() && status.active[port]; ++port)
            report_claim({Doubt::mixture, 0}, port, status);
        to_table(mixing_, status.mixing);
        return status;
    }

protected:
    /// Sets the gains, and whatever else the whole record decides.
    virtual void survey(const Span& record) = 0;

    /// Turns `x_` into `s_`.
    virtual void separate_batch(int first, int count) = 0;

    /// Writes the outputs unless `out` is null.
    void pass_over(const Span& record, Outputs out)
    {
        Span batch = {advanced<const Sample>(raw_.data(), num_antennas(), 0), num_antennas(), 0, 0};
        for (int first = 0; first < record.count; first += batch.count) {
            batch.count = std::min(kBatch, record.count - first);
            for (int a = 0; a < num_antennas(); ++a) // the record has no slack for whole vectors
                std::copy_n(record.x[a] + first, batch.count, raw_[a]);
            scale_samples(batch, gains_, x_.data());
            separate_batch(first, batch.count);
            for (int i = 0; out && i < num_sources(); ++i)
                emit_samples(s_[i], 1, batch.count, out[i] + first);
        }
    }

    /// Regularised FOCUSS with p = 1, from `x_` to `s_`: Wiener filters in turn, each with the last
    /// estimates' sizes as the sources' variances. It tends to the solution of least 1-norm.
    void solve_sparsely(const Small& mixing, double noise, int count)
    {
        to_table(mixing, kernel_mixing_.entries);
        for (int a = 0; a < num_antennas(); ++a)
            std::fill_n(noise_[a], count, float(noise));
        for (int iteration = 0; iteration < kFocussIterations; ++iteration) {
            for (int i = 0; i < num_sources(); ++i)
                for (int t = 0; t < count; ++t)
                    variances_[i][t] = iteration ? std::sqrt(std::norm(s_[i][t])) : 1;
            wiener_filter(kernel_mixing_, x_.data(), variances_, noise_, count, s_.data());
        }
    }

    Gains gains_;
    Channels raw_, x_, s_;
    Small mixing_; ///< As reported, in the units of the input.

private:
    void separate(Inputs, Outputs, size_t) override
    {
        require(false, "this baseline separates whole records only: call amlss.separate");
    }

    void separate_record(Inputs in, Outputs out, size_t count) override
    {
        const int length =
            int(in_range("the number of samples", count, 1, std::numeric_limits<int>::max()));
        const Span record = {advanced(in, num_antennas(), 0), num_antennas(), length, 0};
        survey(record);
        pass_over(record, out);
        for (int port = 0; port < num_sources() && mixing_.norm() > 0; ++port)
            events().push_back({0, port, true});
    }

    Planes variances_, noise_;
    Mixing kernel_mixing_{num_antennas(), num_sources(), {}};
};

/// Amari's natural gradient for an overcomplete basis: A += rate A (sign(s) s^H - I), where s is
/// the sparsest exact solution. It knows no noise.
class Overcomplete : public Baseline
{
public:
    Overcomplete(int antennas, int sources, double learning_rate)
        : Baseline(antennas, sources), learning_rate_(learning_rate), basis_(antennas, sources)
    {
        for (int a = 0; a < antennas; ++a) // a cosine transform spreads the columns
            for (int i = 0; i < sources; ++i)
                basis_(a, i) = std::cos(M_PI * (a + 0.5) * (i + 0.5) / std::max(antennas, sources));
        normalise_columns();
    }

private:
    /// A first pass only learns, so that the outputs are separated from their first sample.
    void survey(const Span& record) override
    {
        gains_ = unit_gains(record);
        const Small covariance = scaled_covariance(record, gains_);
        whitener_ = whitener(covariance);
        colour_ = unscaled_rows(cholesky(covariance), gains_);
        pass_over(record, nullptr);
    }

    void separate_batch(int, int count) override
    {
        to_table(product(whitener_, from_table(x_, num_antennas(), count)), x_);
        solve_sparsely(basis_, kLeastNoise, count);
        const Small sources = from_table(s_, num_sources(), count);
        Small signs = sources;
        for (Complex& value : signs.reshaped())
            value /= std::sqrt(kSignSoftness + std::norm(value));
        Small step = learning_rate_ * outer(signs, sources);
        step.diagonal().setZero(); // with the columns' lengths fixed, this takes the place of I
        basis_ += product(basis_, step / std::max(1.0, step.norm() / kLargestStep));
        normalise_columns();
        mixing_ = product(colour_, basis_);
    }

    /// Leaves the sources near unit power.
    void normalise_columns()
    {
        basis_.colwise().normalize();
        basis_ *= std::sqrt(std::min(double(num_antennas()) / num_sources(), 1.0));
    }

    const double learning_rate_;
    Small basis_, whitener_, colour_;
};

/// FOCUSS with the true matrix.
class Focuss : public Baseline
{
public:
    Focuss(int antennas, int sources, std::vector<Complex> matrices, std::optional<double> noise)
        : Baseline(antennas, sources), matrices_(std::move(matrices)), given_noise_(noise)
    {
    }

private:
    size_t num_matrices() const { return matrices_.size() / (num_antennas() * num_sources()); }

    Small matrix(size_t index) const
    {
        const Complex* entries = &matrices_[index * num_antennas() * num_sources()];
        return Eigen::MatrixXcd::Map(entries, num_sources(), num_antennas()).transpose();
    }

    /// One gain serves all antennas, since the noise is white as the samples are given.
    void survey(const Span& record) override
    {
        require(num_matrices() == 1 || num_matrices() == size_t(record.count), "mixing holds ",
                num_matrices(), " matrices, but there are ", record.count, " samples");
        const Gains each = unit_gains(record);
        double power = 0;
        for (int a = 0; a < num_antennas(); ++a)
            power += each[a] > 0 ? std::pow(double(each[a]), -2) / num_antennas() : 0;
        level_ = std::sqrt(power);
        gains_.fill(power > 0 ? float(std::min(1 / level_, 1e38)) : 0);
        const double noise = given_noise_ && power > 0 ? *given_noise_ / power : kAssumedNoise;
        scaled_noise_ = std::clamp(noise, kLeastNoise, 1 / kLeastNoise);
        const auto entries = Eigen::VectorXcd::Map(matrices_.data(), matrices_.size());
        matrix_gain_ = std::sqrt(double(num_antennas()) * num_matrices()) / entries.stableNorm();
    }

    void separate_batch(int first, int count) override
    {
        const Small scaled = matrix_gain_ * matrix(num_matrices() == 1 ? 0 : first + count / 2);
        mixing_ = level_ * scaled;
        solve_sparsely(scaled, scaled_noise_, count);
    }

    const std::vector<Complex> matrices_;
    const std::optional<double> given_noise_;
    double level_ = 0, matrix_gain_ = 0, scaled_noise_ = 0;
};
} // namespace

std::unique_ptr<Engine> make_overcomplete_engine(int num_antennas, int num_sources,
                                                 double learning_rate, bool)
{
    require_sizes(num_antennas, num_sources);
    return std::make_unique<Overcomplete>(num_antennas, num_sources,
                                          in_range("learning_rate", learning_rate, 0, 1));
}

std::unique_ptr<Engine> make_focuss_engine(int num_antennas, int num_sources,
                                           std::vector<Complex> mixing,
                                           std::optional<double> noise_variance, bool real)
{
    require_sizes(num_antennas, num_sources);
    const auto entries = Eigen::VectorXcd::Map(mixing.data(), mixing.size());
    require(entries.allFinite() && entries.stableNorm() > 0,
            "mixing must be finite, and not all zero");
    require(!real || entries.imag().isZero(0), "real samples need a real mixing matrix");
    if (noise_variance)
        in_range("noise_variance", *noise_variance, 0, 1e100);
    return std::make_unique<Focuss>(num_antennas, num_sources, std::move(mixing), noise_variance);
}

} // namespace amlss::underdetermined
