"""Whole flowgraphs by the clock, with default buffers as in the examples; and bearings."""

import time

import numpy as np
import scenes
from gnuradio import amlss, analog, blocks, digital, gr
from gnuradio.filter import fir_filter_ccf, firdes
from timing import REPEATS, Row, call_rate

LENGTH = 1 << 22


def graph_rate(x, wire, length=LENGTH):
    """MS/s of the flowgraph that `wire(graph, sources)` builds on the rows of `x`, repeated."""
    times = []
    for _ in range(REPEATS):
        graph, sources = gr.top_block(), []
        for row in x:
            sources.append(blocks.head(gr.sizeof_gr_complex, length))
            graph.connect(blocks.vector_source_c(row.tolist(), True), sources[-1])
        python_blocks = wire(graph, sources)  # noqa: F841  (they must outlive the run)
        start = time.perf_counter()
        graph.run()
        times.append(time.perf_counter() - start)
    return length / min(times) / 1e6


def into(graph, sources, block, outputs):
    for port, source in enumerate(sources):
        graph.connect(source, (block, port))
    return [(block, port) for port in range(outputs)]


def discard(graph, ports):
    for port in ports:
        graph.connect(port, blocks.null_sink(gr.sizeof_gr_complex))


def receivers(graph, ports):
    made = [amlss.psk_receiver() for _ in ports]
    for port, receiver in zip(ports, made, strict=True):
        graph.connect(port, receiver, blocks.null_sink(gr.sizeof_char))
    return made


def stock_receiver(graph, ports):
    graph.connect(
        ports[0],
        fir_filter_ccf(1, firdes.root_raised_cosine(1, 4, 1, 0.35, 45)),
        analog.agc_cc(1e-3),
        digital.symbol_sync_cc(digital.TED_GARDNER, 4, 0.02),
        digital.costas_loop_cc(0.04, 4),
        digital.constellation_decoder_cb(digital.constellation_dqpsk().base()),
        digital.diff_decoder_bb(4),
        blocks.unpack_k_bits_bb(2),
        blocks.null_sink(gr.sizeof_char),
    )


def measure():
    rng = np.random.default_rng(0)
    for m, n in ((4, 2), (7, 5)):
        scene = scenes.scene(rng, m, np.linspace(-50, 50, n), "shaped", length=1 << 16)
        weights = np.linalg.pinv(scene.mixing).tolist()

        def fixed(graph, sources, n=n, weights=weights):
            discard(graph, into(graph, sources, blocks.multiply_matrix_cc(weights), n))

        def separated(graph, sources, m=m, n=n):
            discard(graph, into(graph, sources, amlss.separator_cc(m, n), n))

        def with_bearings(graph, sources, m=m, n=n):
            separator = amlss.separator_cc(m, n)
            estimator = amlss.bearing_estimator(amlss.linear_array(m))
            discard(graph, into(graph, sources, separator, n))
            graph.msg_connect(separator, "status", estimator, "status")
            return estimator

        def simulated(graph, sources, m=m, n=n):
            channel = amlss.ula_channel_cc(m, np.linspace(-50, 50, n).tolist())
            separated(graph, into(graph, sources, channel, m))

        def to_bits(graph, sources, m=m, n=n):
            return receivers(graph, into(graph, sources, amlss.separator_cc(m, n), n))

        size, long = f"{m} x {n}", 4 * LENGTH
        ours, peer = (graph_rate(scene.x, wire, long) for wire in (separated, fixed))
        yield Row(f"{size}: antennas to ports", ours, peer="fixed weights", peer_value=peer)
        yield Row(f"{size}: the same with bearings", graph_rate(scene.x, with_bearings, long))
        yield Row(f"{size}: simulator and separator", graph_rate(scene.sources, simulated, long))
        yield Row(f"{size}: antennas to bits, 4 samples per symbol", graph_rate(scene.x, to_bits))

    ours, peer = (graph_rate(scene.oracle[:1], wire) for wire in (receivers, stock_receiver))
    yield Row("psk_receiver", ours, peer="a bare chain with an AGC", peer_value=peer)

    for name, positions, n in (
        ("line of 4", amlss.linear_array(4), 2),
        ("circle of 5", amlss.circular_array(5, 0.4), 3),
        ("line of 32", amlss.linear_array(32), 12),
    ):
        mixing = amlss.Channel(
            len(positions), np.linspace(-50, 50, n), positions=positions
        ).mixing()
        rate = call_rate(lambda a=mixing, p=positions: amlss.bearings(a, p), 1)
        yield Row(f"bearings of {n} sources, {name}", 1e-3 / rate, "ms")
