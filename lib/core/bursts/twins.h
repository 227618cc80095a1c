// Two packets that start or end together. Their edges do not tell their columns apart.
#pragma once

#include "core/bursts/envelope.h"
#include "core/bursts/traffic.h"

namespace amlss::bursts
{

class Twins
{
public:
    enum class Verdict {
        apart,  ///< The columns hold one packet each.
        turned, ///< They do now.
        mixed,  ///< Nothing shows how to part them.
        echo,   ///< The weaker is the stronger, by another path, mirrored or distorted.
    };

    explicit Twins(const Traffic& traffic) : traffic_(traffic) {}

    /// Moves the two columns in their plane until the outputs in `window` are least Gaussian.
    /// `a` is the stronger. Without `may_turn`, they are apart unless `b` is an echo.
    Verdict part(Packet& a, Packet& b, Stretch window, bool may_turn);

private:
    using Weights = Eigen::Vector2cd;

    /// A sum of the two white signals, with unit power.
    struct Output {
        Weights weights;
        double negentropy;
        bool is_proven; ///< Chance does not explain its negentropy.
    };
    using Outputs = std::array<Output, 2>;

    static double likelihood(const Output& one, const Output& other);
    static Weights nulling(const Weights& direction);

    bool whiten(const Packet& a, const Packet& b, Stretch window);
    Output measure(const Weights& weights);
    Outputs search(const Outputs& present);
    void climb(Output& output, const Output& other);
    bool part_by_an_edge(Outputs& outputs) const;
    bool is_echo() const;
    bool is_distortion() const;
    bool take_turns() const;
    bool explains(double share, int terms) const;

    const Traffic& traffic_;
    kernels::Planes white_;
    RadialFit output_;
    std::vector<Output> candidates_;
    Time length_ = 0;
    double span_ = 1;
    double overlap_ = 1;         // of the packets' present signals
    double noise_ = 0;           // its share of the second white signal
    Eigen::Matrix2cd colouring_; // from the white signals to the packets' present ones
};

} // namespace amlss::bursts
