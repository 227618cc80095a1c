// FFTW itself, since gr::fft's classes spend seconds on measuring plans, and store them in a file.
#include "core/fft.h"

#include "core/kernels/butterflies.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>

#include <algorithm>
#include <mutex>

namespace amlss
{

namespace
{
/// From this size on, FFTW's unmeasured plans thrash the cache. Four quarters and one more pass
/// then take half as long.
constexpr int kLeastSplit = 8192;

Sample* zeroed_buffer(int size)
{
    Sample* buffer = reinterpret_cast<Sample*>(fftwf_alloc_complex(size));
    if (!buffer)
        throw std::bad_alloc();
    std::fill_n(buffer, size, Sample());
    return buffer;
}

/// FFTW has one planner, which GNU Radio's blocks use too.
auto lock_planner()
{
    return std::unique_lock(gr::fft::planner::mutex());
}
} // namespace

Fft::Fft(int size, bool real) : time_(zeroed_buffer(size)), bins_(zeroed_buffer(size))
{
    const auto samples = reinterpret_cast<fftwf_complex*>(time());
    const auto spectrum = reinterpret_cast<fftwf_complex*>(bins());
    const auto lock = lock_planner();
    fftwf_plan_with_nthreads(1); // or it is whatever the last block set for its own plan
    if (!real && size >= kLeastSplit && size % 4 == 0) {
        plan_quarters(size / 4);
        return;
    }
    forward_.reset(real ? fftwf_plan_dft_r2c_1d(size, samples[0], spectrum, FFTW_ESTIMATE)
                        : fftwf_plan_dft_1d(size, samples, spectrum, FFTW_FORWARD, FFTW_ESTIMATE));
    inverse_.reset(real ? fftwf_plan_dft_c2r_1d(size, spectrum, samples[0], FFTW_ESTIMATE)
                        : fftwf_plan_dft_1d(size, spectrum, samples, FFTW_BACKWARD, FFTW_ESTIMATE));
}

void Fft::plan_quarters(int quarter)
{
    parts_.reset(zeroed_buffer(4 * quarter));
    const auto plan = [&](Sample* in, int sign) {
        return fftwf_plan_many_dft(1, &quarter, 4, reinterpret_cast<fftwf_complex*>(in), nullptr, 4,
                                   1, reinterpret_cast<fftwf_complex*>(parts_.get()), nullptr, 1,
                                   quarter, sign, FFTW_ESTIMATE);
    };
    forward_.reset(plan(time(), FFTW_FORWARD));
    inverse_.reset(plan(bins(), FFTW_BACKWARD));
    turns_.resize(3 * quarter);
    const Complex step = std::polar(1.0, -M_PI / 2 / quarter);
    Complex turn = 1;
    for (int k = 0; k < quarter; ++k, turn *= step) {
        turns_[k] = Sample(turn);
        turns_[quarter + k] = Sample(turn * turn);
        turns_[2 * quarter + k] = Sample(turn * turn * turn);
    }
}

void Fft::forward()
{
    fftwf_execute(forward_.get());
    if (parts_)
        kernels::join_quarters(parts_.get(), turns_.data(), turns_.size() / 3, false, bins());
}

void Fft::inverse()
{
    fftwf_execute(inverse_.get());
    if (parts_)
        kernels::join_quarters(parts_.get(), turns_.data(), turns_.size() / 3, true, time());
}

void Fft::Free::operator()(Sample* buffer) const
{
    fftwf_free(buffer);
}

void Fft::Free::operator()(fftwf_plan_s* plan) const
{
    const auto lock = lock_planner();
    fftwf_destroy_plan(plan);
}

} // namespace amlss
