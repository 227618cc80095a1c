#pragma once

#include "core/matrix.h"
#include "core/numerics/chance.h"
#include "core/samples/crop.h"
#include "core/sources/prefix.h"
#include "core/sources/score.h"

#include <algorithm>

namespace amlss::linear
{

/// The variance that stands for no knowledge of a leak.
constexpr double kUnknown = 0.25;

/// Noise 30 dB down is as good as none to a receiver.
constexpr double kNegligible = 1e-3;

/// On fewer independent samples, a signal's own course cannot be told from its channel's.
constexpr double kFewestIndependent = 24;

/// On fewer samples a shape has not had its chance to show, so spectra are not yet believed.
constexpr double kSamplesForSpectra = 1000;

/// An output with no more error than this is sharp: no second transmitter can matter in it.
constexpr double kSharpError = 0.1;

/// Two columns that are known exactly belong to one transmitter if they differ by this share.
constexpr double kSameColumn = 0.05;

/// A level this far above a source's usual one becomes the usual one, before its peaks are clipped.
constexpr double kLoudest = 16;

/// What is known of the signal on one column of the mixing matrix.
struct Source {
    enum class Role {
        sender, ///< A transmitter, which may get a port.
        faint,  ///< Too like the noise to be called one.
        copy,   ///< An echo or a filtered form of another.
        image,  ///< A radio's mirror image of another, which would split it into its I and its Q.
        trail,  ///< What another leaves as it moves. It is dropped when the search ends.
    };
    Role role = Role::sender;
    int id = -1; ///< Set by the roster.

    // Its models. Each adds to the likelihood of a white Gaussian of constant level.
    RadialSums history;
    Score score;
    bool has_shape = false; ///< Its amplitudes are not a Gaussian's, so the score counts.
    bool varies = false;    ///< Its level changes with time.
    bool coloured = false;  ///< Its spectrum is needed to tell it from another.
    std::optional<Prefix> prefix;

    double span = 1;       ///< Samples per independent one.
    double score_span = 1; ///< The same for its score.
    Band band;
    double band_share = 1, outside_band = 0; ///< Of the bins learned from, and of its power.

    /// The most of its output that can be noise and interference, by its own structure, and its
    /// kurtosis when that was shown.
    double proven_error = 1, proven_kurtosis = 2;

    double shared = 0; ///< The share of its output that another output is seen to hold too.

    double level = 1; ///< Its power of late, over that which its column stands for.
    bool quiet = false;
    double heard_for = 0; ///< In raw samples.

    double noise = 1;           ///< The share of its output that even the best weights get wrong.
    double leak = kUnknown;     ///< The share that the errors of the other columns add.
    double variance = kUnknown; ///< The most that its own column's error adds to another output.
    double floor_variance = 1;  ///< Of its column along the floor, over the mean power of an entry.

    double dc_precision = 0; ///< One over the variance of the DC left in its output.

    bool established = false; ///< Its column is known well enough to be recognised.
    bool held = false;        ///< A search takes its column as known.

    bool is_sender() const { return role == Role::sender; }
    bool is_copy() const { return !is_sender() && role != Role::faint; }
    bool is_image() const { return role == Role::image; }
    /// Its envelope is so steady that it can hold no second signal.
    bool is_thin_ring() const { return has_shape && kurtosis(history) < 1 + kSharpError; }

    /// The same, for longer than a preamble lasts.
    bool is_lasting_ring() const
    {
        return is_thin_ring() && !prefix && (!varies || history.count() > kSamplesForSpectra);
    }

    bool is_ring_in_noise() const
    {
        return is_thin_ring() ||
               (has_shape && kurtosis(history) < 1 + std::min(3 * noise, 3 * kSharpError));
    }

    /// Its structure proves that it holds little more than the noise.
    bool is_sharp() const { return proven_error < std::min(kSharpError, 4 * noise); }

    /// Its amplitudes are no longer those that it was found by, as after a preamble that it shared.
    bool has_changed_shape() const
    {
        return has_shape && !varies && !quiet &&
               !is_within((kurtosis(history) - 1 + kSharpError) /
                              (proven_kurtosis - 1 + kSharpError),
                          1.5);
    }

    bool has_structure() const { return has_shape || varies || prefix; }

    /// A leak is harmless if it is 17 dB down, or hidden in the noise and 10 dB down.
    double harmless_leak() const { return std::clamp(noise, 0.02, 0.1); }
    bool is_resolved() const { return std::max(leak, variance) < harmless_leak(); }
};

/// The squared cosine of the angle between two columns.
inline double alignment(const Vector& a, const Vector& b)
{
    return std::norm(a.normalized().dot(b.normalized()));
}

using Sources = std::vector<Source>;

/// A source that was heard before, with its column in the inputs' own units.
struct Remembered {
    Source source;
    Vector column;
};

} // namespace amlss::linear
