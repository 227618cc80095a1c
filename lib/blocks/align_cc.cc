#include <gnuradio/amlss/align_cc.h>

#include "blocks/array_block.h"
#include "blocks/long_inputs.h"
#include "core/align/aligner.h"

namespace gr::amlss
{

namespace
{
class align_impl : public array_block<long_inputs<align_cc>, ::amlss::Aligner>
{
public:
    explicit align_impl(std::unique_ptr<::amlss::Aligner> core)
        : gr::sync_block("align_cc", ports(core->num_antennas()), ports(core->num_antennas())),
          array_block(std::move(core))
    {
    }

    std::vector<double> delays() const override { return core()->delays(); }
    std::vector<bool> locked() const override { return core()->locked(); }
    void reset() override { core()->reset(); }
    void set_frozen(bool frozen) override { core()->set_frozen(frozen); }
    bool frozen() const override { return core()->frozen(); }
};
} // namespace

align_cc::sptr align_cc::make(int num_antennas, int max_delay)
{
    return gnuradio::make_block_sptr<align_impl>(
        std::make_unique<::amlss::Aligner>(num_antennas, max_delay));
}

} // namespace gr::amlss
