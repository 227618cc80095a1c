// Runs a sample-by-sample rule: starts it, keeps it within bounds, and reports on it.
#pragma once

#include "core/engine.h"
#include "core/rules/rule_kernels.h"

#include <memory>
#include <string>

namespace amlss
{

class RuleEngine : public Engine
{
public:
    using Engine::Engine;

    virtual void set_learning_rate(double rate) = 0;
    virtual double learning_rate() const = 0;
};

/// With no `initial_mixing`, the rule starts in the signal subspace of the first samples.
/// `score` is "sub_gaussian" or "super_gaussian".
std::unique_ptr<RuleEngine> make_rule_engine(Rule rule, int num_antennas, int num_sources,
                                             bool real, double learning_rate,
                                             const Rows& initial_mixing, const std::string& score);

inline Rule amlss_rule(bool track_subspace)
{
    return track_subspace ? Rule::tracking_amlss : Rule::amlss;
}

} // namespace amlss
