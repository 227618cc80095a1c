// Runs each block while other threads set, get, send commands and relock, for ThreadSanitizer.
// Usage: thread_stress [SECONDS_PER_BLOCK]
#include <gnuradio/amlss/align_cc.h>
#include <gnuradio/amlss/amlss_cc.h>
#include <gnuradio/amlss/constant_envelope_cc.h>
#include <gnuradio/amlss/easi_cc.h>
#include <gnuradio/amlss/joint_detector_cc.h>
#include <gnuradio/amlss/natural_gradient_cc.h>
#include <gnuradio/amlss/nonsparse_cc.h>
#include <gnuradio/amlss/nonsparse_ff.h>
#include <gnuradio/amlss/separator_cc.h>
#include <gnuradio/amlss/spectral_cc.h>
#include <gnuradio/amlss/spectral_ff.h>
#include <gnuradio/amlss/ula_channel_cc.h>
#include <gnuradio/amlss/wideband_cc.h>
#include <gnuradio/io_signature.h>
#include <gnuradio/top_block.h>

#include <atomic>
#include <cmath>
#include <iostream>
#include <random>
#include <thread>

using namespace gr::amlss;
using namespace std::chrono_literals;

namespace
{
constexpr int kPorts = 2;
constexpr int kMostItems = 512;     // many calls of work(), so many chances to collide
constexpr auto kUpsetPause = 200ms; // lets a block learn something between two resets
constexpr auto kPause = 1ms;
constexpr uint64_t kSamplesAfter = 4096; // show that the block still runs
constexpr auto kPatience = 120s;

gr::io_signature::sptr ports(int count, size_t item_size)
{
    return gr::io_signature::make(count, count, item_size);
}

/// Two binary sources in each float, mixed, with noise.
class mixture : public gr::sync_block
{
public:
    explicit mixture(size_t item_size)
        : gr::sync_block("mixture", ports(0, 0), ports(kPorts, item_size)),
          d_floats(item_size / sizeof(float))
    {
    }

    int work(int count, gr_vector_const_void_star&, gr_vector_void_star& out) override
    {
        const auto symbol = [&] { return (d_random() & 256 ? 1 : -1) + d_noise(d_random); };
        for (int index = 0; index < count * d_floats; ++index) {
            const float first = symbol(), second = symbol();
            static_cast<float*>(out[0])[index] = first + 0.5f * second;
            static_cast<float*>(out[1])[index] = second - 0.3f * first;
        }
        return count;
    }

private:
    const int d_floats;
    std::minstd_rand d_random;
    std::uniform_real_distribution<float> d_noise{-0.1f, 0.1f};
};

class checker : public gr::sync_block
{
public:
    explicit checker(size_t item_size)
        : gr::sync_block("checker", ports(kPorts, item_size), ports(0, 0)),
          d_floats(item_size / sizeof(float))
    {
        message_port_register_in(pmt::intern("status"));
        set_msg_handler(pmt::intern("status"),
                        [this](const pmt::pmt_t& status) { d_status = status; });
    }

    int work(int count, gr_vector_const_void_star& in, gr_vector_void_star&) override
    {
        for (const void* port : in)
            for (int index = 0; index < count * d_floats; ++index)
                if (!std::isfinite(static_cast<const float*>(port)[index]))
                    finite = false;
        samples += count;
        return count;
    }

    std::atomic<uint64_t> samples = 0;
    std::atomic<bool> finite = true;

private:
    const int d_floats;
    // Kept so that it is not freed in GNU Radio, whose reference counting the sanitizer cannot see.
    pmt::pmt_t d_status;
};

/// Something that one thread does again and again. It is told whether the turn is odd.
struct chore {
    std::chrono::milliseconds pause;
    std::function<void(bool)> act;
};
using chores = std::vector<chore>;

chores chores_for(separator_block& block)
{
    const auto post = [&](const char* key, bool value) {
        block._post(pmt::intern("command"), pmt::cons(pmt::intern(key), pmt::from_bool(value)));
    };
    return {{kPause, [&](bool) { block.status(), block.frozen(), block.latency(); }},
            {kPause, [&](bool odd) { block.set_status_interval(odd ? 1 : 4096); }},
            {kPause, [&](bool) { block.set_frozen(true), block.set_frozen(false); }},
            {kPause, [=](bool) { post("freeze", false); }},
            {kUpsetPause, [&, post](bool odd) {
                 if (const matrix weights = block.demixing(); odd && !weights.empty())
                     block.set_demixing(weights);
                 else
                     block.reset(), post("reset", true);
             }}};
}

chores chores_for(sample_rule_block& block)
{
    chores all = chores_for(static_cast<separator_block&>(block));
    all.push_back({kPause, [&](bool odd) { block.set_learning_rate(odd ? 0.001 : 0.01); }});
    all.push_back({kPause, [&](bool) { block.learning_rate(); }});
    return all;
}

chores chores_for(wideband_cc& block)
{
    return {
        {kPause, [&](bool) { block.status(), block.frequencies(), block.widths(); }},
        {kPause, [&](bool odd) { block.set_pinned_frequencies(std::vector<double>(odd)); }},
        {kPause, [&](bool odd) { block.pin_column(1, std::vector<gr_complex>(2 * odd, 1)); }},
        {kUpsetPause, [&](bool odd) { odd ? block.reset() : block.set_frequency(std::rand()); }}};
}

chores chores_for(align_cc& block)
{
    return {{kPause, [&](bool) { block.delays(), block.locked(), block.latency(); }},
            {kPause, [&](bool) { block.set_frozen(!block.frozen()), block.set_frozen(false); }},
            {kUpsetPause, [&](bool) { block.reset(); }}};
}

chores chores_for(ula_channel_cc& block)
{
    return {{kPause, [&](bool) { block.settings(), block.mixing(), block.latency(); }},
            {kPause, [&](bool odd) { block.set_angles({0, odd ? 20. : 40.}); }},
            {kPause, [&](bool odd) { block.set_angle_rates({odd * 1e-3}); }},
            {kPause, [&](bool odd) { block.set_antenna_delays({0, odd * 20.5}); }},
            {kPause, [&](bool odd) { block.set_fading(std::vector<double>(odd, 1e-3)); }},
            {kPause, [&](bool odd) { block.set_clock_offsets_ppm(std::vector<double>(odd, 50)); }},
            {kPause, [&](bool odd) { block.set_echoes(std::vector<echo>(odd, {0, 9, 7.5, 1})); }}};
}

template <typename Block>
bool survives(const std::shared_ptr<Block>& block, double seconds)
{
    const size_t item_size = block->input_signature()->sizeof_stream_item(0);
    const auto source = gnuradio::make_block_sptr<mixture>(item_size);
    const auto sink = gnuradio::make_block_sptr<checker>(item_size);
    const auto graph = gr::make_top_block("stress");
    for (int port = 0; port < kPorts; ++port) {
        graph->connect(source, port, block, port);
        graph->connect(block, port, sink, port);
    }
    if constexpr (std::is_base_of_v<separator_block, Block>)
        graph->msg_connect(block, "status", sink, "status");
    graph->start(kMostItems);

    chores all = chores_for(*block);
    all.push_back({kUpsetPause, [&](bool) { graph->lock(), graph->unlock(); }});
    const auto end = std::chrono::steady_clock::now() + seconds * 1s;
    std::vector<std::thread> threads;
    for (const chore& each : all)
        threads.emplace_back([&] {
            for (bool odd = false; std::chrono::steady_clock::now() < end; odd = !odd) {
                std::this_thread::sleep_for(each.pause);
                each.act(odd);
            }
        });
    for (std::thread& thread : threads)
        thread.join();
    const uint64_t enough = sink->samples + kSamplesAfter;
    while (sink->samples < enough && std::chrono::steady_clock::now() < end + kPatience)
        std::this_thread::sleep_for(kPause);
    graph->stop();
    graph->wait();

    const bool passed = sink->samples >= enough && sink->finite;
    std::cout << block->name() << ": " << sink->samples << " samples, "
              << (passed ? "all finite" : "FAILED") << std::endl;
    return passed;
}
} // namespace

int main(int count, char** arguments)
{
    const double seconds = count > 1 ? std::stod(arguments[1]) : 5;
    const auto all_survive = [&](const auto&... blocks) {
        return (survives(blocks, seconds) && ...);
    };
    return !all_survive(separator_cc::make(2, 2), separator_cc::make(2, 2, 4, 512),
                        amlss_cc::make(2, 2), easi_cc::make(2, 2), natural_gradient_cc::make(2, 2),
                        joint_detector_cc::make(2, 2, {{1, 1}, {1, -1}, {-1, 1}, {-1, -1}}),
                        constant_envelope_cc::make(2, 2), spectral_cc::make(2, 2),
                        spectral_ff::make(2, 2), nonsparse_cc::make(2, 2), nonsparse_ff::make(2, 2),
                        wideband_cc::make(2, 2, 4), align_cc::make(2, 16),
                        ula_channel_cc::make(2, {0, 30}));
}
