// FFTW itself, since gr::fft's classes spend seconds on measuring plans, and store them in a file.
#include "core/fft.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>

#include <algorithm>
#include <mutex>

namespace amlss
{

namespace
{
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
    forward_.reset(real ? fftwf_plan_dft_r2c_1d(size, samples[0], spectrum, FFTW_ESTIMATE)
                        : fftwf_plan_dft_1d(size, samples, spectrum, FFTW_FORWARD, FFTW_ESTIMATE));
    inverse_.reset(real ? fftwf_plan_dft_c2r_1d(size, spectrum, samples[0], FFTW_ESTIMATE)
                        : fftwf_plan_dft_1d(size, spectrum, samples, FFTW_BACKWARD, FFTW_ESTIMATE));
}

void Fft::forward()
{
    fftwf_execute(forward_.get());
}

void Fft::inverse()
{
    fftwf_execute(inverse_.get());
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
