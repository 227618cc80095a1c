// Finds the scene of an excerpt blindly, one transmitter after another.
#pragma once

#include "core/numerics/transforms.h"
#include "core/underdetermined/shaped/detector.h"

#include <optional>

namespace amlss::shaped
{

class Search
{
public:
    Search(const Modulation& modulation, int most) : modulation_(modulation), most_(most) {}

    /// A scene that explains the excerpt better than `known` does, or as well with fewer
    /// transmitters. Those that stay keep their ports.
    std::optional<Scene> improve(const Excerpt& excerpt, const Scene& known);

    /// What the last search cost, in passes of the detector over its excerpt.
    int passes() const { return passes_; }

private:
    struct Fit {
        Scene scene;
        double likelihood;
    };

    Reading read(Scene& scene);
    Reading cancel_softly(Scene& scene);
    Fit refined(Scene scene, int rounds);
    std::optional<Fit> enlarged(Scene scene);
    Fit retuned(Fit fit);
    Fit grown(Fit fit);
    Fit pruned(Fit fit);

    const Modulation& modulation_;
    const int most_;
    Detector detector_{modulation_};
    linear::Transforms transforms_;
    const Excerpt* excerpt_ = nullptr;
    unsigned seed_ = 0;
    int passes_ = 0;
};

} // namespace amlss::shaped
