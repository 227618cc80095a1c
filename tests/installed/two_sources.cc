// Separates two simulated QPSK sources, and fails unless both come out clean.
#include <gnuradio/amlss/separator_cc.h>
#include <gnuradio/amlss/ula_channel_cc.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/top_block.h>

#include <iostream>
#include <random>

int main()
{
    const int antennas = 4, sources = 2;
    const auto graph = gr::make_top_block("two_sources");
    const auto channel = gr::amlss::ula_channel_cc::make(antennas, {0, 30}, 20);
    const auto separator = gr::amlss::separator_cc::make(antennas, sources);

    std::mt19937 random;
    for (int port = 0; port < sources; ++port) {
        std::vector<gr_complex> symbols(20000);
        for (gr_complex& symbol : symbols)
            symbol = std::polar<float>(1, M_PI_2 * (random() % 4));
        graph->connect(gr::blocks::vector_source_c::make(symbols), 0, channel, port);
        graph->connect(separator, port, gr::blocks::null_sink::make(sizeof(gr_complex)), 0);
    }
    for (int port = 0; port < antennas; ++port)
        graph->connect(channel, port, separator, port);
    graph->run();

    const std::vector<float> sinr_db = separator->sinr_db();
    std::cout << "SINR " << sinr_db[0] << " and " << sinr_db[1] << " dB\n";
    return sinr_db[0] > 20 && sinr_db[1] > 20 ? 0 : 1;
}
