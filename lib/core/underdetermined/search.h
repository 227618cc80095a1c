#pragma once

#include "core/underdetermined/model.h"

#include <memory>

namespace amlss::underdetermined
{

/// Looks for a better optimum than the model in use, from fresh starts on copies of recent
/// samples. The work is paced by the samples that pass, never by the clock, so results repeat.
class Search
{
public:
    explicit Search(std::unique_ptr<Model> candidate);

    /// Back to the state of a new search.
    void reset();

    /// The scene has changed: attempts follow each other without a pause.
    void hurry();

    /// Lets `count` samples pass, which pay for work.
    void pass(int count);

    bool running() const { return stage_ != Stage::idle; }

    /// Whether to begin an attempt. Fewer are needed if the model in use looks `certain`.
    bool due(bool certain) const;

    /// Starts an attempt on a copy of `samples`.
    void begin(const Span& samples);

    /// Works on the attempt as far as has been paid for, or else to its end. Returns true if it
    /// has ended with a winner over `rival`, which may be null.
    bool advance(Model* rival, bool to_the_end);

    std::unique_ptr<Model>& candidate() { return candidate_; }
    const Evidence& evidence() const { return evidence_; }
    const Span& window() const { return window_; }

private:
    enum class Stage { idle, starting, examining_rival, refining, concluding };

    double most_savings() const;
    int step(Model* rival);
    double gain_to_beat(Model& rival) const;
    void conclude();

    std::unique_ptr<Model> candidate_;
    const Plan plan_;
    Channels copy_;
    Span window_;
    Evidence evidence_;
    double gain_to_beat_;
    int64_t winning_time_ = 0; ///< Of the window on which the last winner was fitted.
    Stage stage_;
    bool hurried_, won_;
    int attempt_, failures_;
    int64_t pause_, idle_; ///< Samples to wait between unhurried attempts, and waited so far.
    double credit_;        ///< Work that may be done now.
    double savings_;       ///< Work that may be done in a hurry.
};

} // namespace amlss::underdetermined
