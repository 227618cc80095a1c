// The methods that also separate more sources than there are antennas.
#pragma once

#include "core/engine.h"

#include <memory>
#include <optional>

namespace amlss::underdetermined
{

/// The joint detector weighs every joint symbol for every sample.
constexpr int kMaxJointSymbols = 4096;

/// Above one sample per symbol, each source has its own clock and a root-raised-cosine pulse.
std::unique_ptr<Engine> make_joint_engine(int num_antennas, int num_sources,
                                          std::vector<Sample> constellation,
                                          double samples_per_symbol = 1, double excess_bw = 0.35,
                                          int lookahead = 0, bool real = false);

std::unique_ptr<Engine> make_constant_envelope_engine(int num_antennas, int num_sources,
                                                      bool real = false);

std::unique_ptr<Engine> make_spectral_engine(int num_antennas, int num_sources, int fft_size,
                                             bool real);

std::unique_ptr<Engine> make_nonsparse_engine(int num_antennas, int num_sources, bool real);

/// The baselines separate whole records only.
std::unique_ptr<Engine> make_overcomplete_engine(int num_antennas, int num_sources,
                                                 double learning_rate, bool real);

/// `mixing` holds one matrix of antennas x sources, or one for each sample, row by row. Without
/// `noise_variance`, the noise is taken to lie 20 dB below the signals.
std::unique_ptr<Engine> make_focuss_engine(int num_antennas, int num_sources,
                                           std::vector<Complex> mixing,
                                           std::optional<double> noise_variance, bool real);

} // namespace amlss::underdetermined
