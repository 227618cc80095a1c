#pragma once

#include "core/audit/audit.h"
#include "core/underdetermined/history.h"
#include "core/underdetermined/ports.h"
#include "core/underdetermined/search.h"

#include <bitset>

namespace amlss::underdetermined
{

/// Runs any Model on a stream: frames, the search for a better optimum, ports, events and status.
class BlindEngine : public Engine
{
public:
    /// Takes two models of the same kind: one separates while the other searches.
    BlindEngine(std::unique_ptr<Model> model, std::unique_ptr<Model> spare);

    size_t latency() const override { return plan_.margin ? plan_.frame + plan_.margin : 0; }
    void reset() override;
    void reacquire() override;
    Status status() const override;

    const Model& model() const { return *model_; }

protected:
    void separate(Inputs in, Outputs out, size_t count) override;
    void separate_record(Inputs in, Outputs out, size_t count) override;

private:
    void end_frame();
    void separate_frame(const Span& frame);
    bool overlooks_antenna(const Span& frame, const Evidence& fresh) const;
    void search();
    Span search_window() const;
    void adopt_candidate();
    void assess();
    void find_dead_antennas(const Evidence& recent);
    void update_ports(uint64_t position);
    void emit(int first, int count, Outputs out, size_t at) const;
    audit::Stretch recent_stretch() const;
    void report_ports(Status& status) const;

    const Plan plan_;
    std::unique_ptr<Model> model_;
    Search search_;
    mutable audit::Audit audit_;
    History history_, emitted_;
    Channels separated_;
    Ports ports_;
    std::vector<Port> emitting_; ///< The ports as they were when `separated_` was written.
    Evidence evidence_;
    std::bitset<kMostAntennas> dead_antennas_;
    bool acquired_ = false;
    double gain_ = 0, peak_gain_ = 0;
    bool fits_ = false;
    int filled_ = 0;             ///< Samples of the present frame.
    int64_t scene_start_ = 0;    ///< Earlier samples say nothing of the present channel.
    int64_t silent_samples_ = 0; ///< In a row.
    int64_t odd_samples_ = 0;    ///< In a row, that the model's gains do not suit.
    Inputs record_ = nullptr;    ///< While a record is separated, the search looks ahead in it.
    int64_t record_length_ = 0;
};

/// Checks the sizes that all models share.
void require_sizes(int num_antennas, int num_sources);

template <typename Kind, typename... Settings>
std::unique_ptr<Engine> make_blind_engine(const Settings&... settings)
{
    return std::make_unique<BlindEngine>(std::make_unique<Kind>(settings...),
                                         std::make_unique<Kind>(settings...));
}

} // namespace amlss::underdetermined
