#include <gnuradio/amlss/ula_channel_cc.h>

#include "blocks/array_block.h"
#include "core/channel/channel.h"

namespace gr::amlss
{

namespace
{
class ula_channel_impl : public array_block<ula_channel_cc, ::amlss::Channel>
{
public:
    explicit ula_channel_impl(std::unique_ptr<::amlss::Channel> core)
        : gr::sync_block("ula_channel_cc", ports(core->num_sources()), ports(core->num_outputs())),
          array_block(std::move(core))
    {
    }

    void forecast_stream(int count, gr_vector_int& required) override
    {
        const auto channel = core();
        for (size_t port = 0; port < required.size(); ++port)
            required[port] = channel->needed(port, 1) + count - 1;
    }

    /// In place of work(), since a source with its own clock is read at its own pace.
    int work_on_stream(int count, gr_vector_int& available, gr_vector_const_void_star& inputs,
                       gr_vector_void_star& outputs) override
    {
        const auto channel = core();
        std::array<const gr_complex*, ::amlss::kMaxAntennas> in;
        std::array<gr_complex*, 2 * ::amlss::kMaxAntennas> out;
        for (size_t port = 0; port < inputs.size(); ++port) {
            in[port] = static_cast<const gr_complex*>(inputs[port]);
            count = std::min<int>(count, channel->yield(port, available[port]));
        }
        for (size_t port = 0; port < outputs.size(); ++port)
            out[port] = static_cast<gr_complex*>(outputs[port]);
        std::array<int, ::amlss::kMaxAntennas> taken;
        const auto needed = [&](size_t port, int made) { return int(channel->needed(port, made)); };
        for (size_t port = 0; port < inputs.size(); ++port)
            taken[port] = needed(port, count);

        d_tags.read(*this, 0, count, channel->latency(), needed);
        channel->process(in.data(), out.data(), count);
        d_tags.write(*this, 0, count);
        for (size_t port = 0; port < inputs.size(); ++port)
            consume(port, taken[port]);
        return count;
    }

    void change(const std::function<void(channel_settings&)>& edit) override
    {
        core()->change(edit);
    }
    channel_settings settings() const override { return core()->settings(); }
    matrix mixing() const override { return core()->mixing(); }
};
} // namespace

ula_channel_cc::sptr ula_channel_cc::make(int num_antennas, const std::vector<double>& angles_deg,
                                          double snr_db, double spacing, int64_t seed,
                                          const std::vector<antenna_position>& positions,
                                          bool oracle)
{
    return gnuradio::make_block_sptr<ula_channel_impl>(std::make_unique<::amlss::Channel>(
        num_antennas, angles_deg, snr_db, spacing, seed, positions, oracle));
}

} // namespace gr::amlss
