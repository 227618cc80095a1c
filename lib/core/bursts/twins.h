// Two packets that start or end together. Their edges do not tell their columns apart.
#pragma once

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
        echo,   ///< They hold one signal, by two paths.
    };

    explicit Twins(const Traffic& traffic) : traffic_(traffic) {}

    /// Turns the two columns in their plane until the outputs in `window` are least Gaussian.
    Verdict part(Packet& a, Packet& b, Stretch window);

private:
    /// The outputs cosine a + sine b, and cosine b - conj(sine) a.
    struct Turn {
        double cosine = 1;
        Complex sine = 0;
    };

    bool whiten(const Packet& a, const Packet& b, Stretch window);
    bool is_echo() const;
    void apply(Turn turn);
    double contrast(Turn turn, double* evidence = nullptr);
    Turn likeliest_turn();
    bool turn_by_an_edge(Turn& turn) const;

    const Traffic& traffic_;
    kernels::Planes signals_; // the white pair, the turned pair, and ones
    std::vector<Sample> lines_;
    Time length_ = 0;
    double span_ = 1;
    Eigen::Matrix2cd colouring_;
};

} // namespace amlss::bursts
