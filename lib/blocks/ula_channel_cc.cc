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
        : gr::sync_block("ula_channel_cc", ports(core->num_sources()), ports(core->num_antennas())),
          array_block(std::move(core))
    {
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
                                          const std::vector<antenna_position>& positions)
{
    return gnuradio::make_block_sptr<ula_channel_impl>(std::make_unique<::amlss::Channel>(
        num_antennas, angles_deg, snr_db, spacing, seed, positions));
}

} // namespace gr::amlss
