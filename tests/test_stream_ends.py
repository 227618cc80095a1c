"""Blocks with a latency: the end of a finite stream, and tagged-stream blocks behind them."""

import numpy as np
import pmt
import pytest
from flowgraphs import stream, tag
from gnuradio import amlss, blocks, gr, pdu
from scenes import QPSK, scene


def delaying_channel():
    channel = amlss.ula_channel_cc(2, [0, 30], snr_db=200)
    channel.set_antenna_delays([0, 0.5])
    return channel


BLOCKS = {
    "look-ahead": lambda: amlss.separator_cc(2, 2, lookahead=700),
    "long look-ahead": lambda: amlss.separator_cc(2, 2, lookahead=20_000),
    "taps": lambda: amlss.separator_cc(2, 2, num_taps=5),
    "joint": lambda: amlss.joint_detector_cc(2, 2, QPSK.tolist()),
    "spectral": lambda: amlss.spectral_cc(2, 2),
    "whole band": lambda: amlss.wideband_cc(2, 2),
    "aligner": lambda: amlss.align_cc(2, 100),
    "channel": delaying_channel,
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_flush_is_as_if_zeros_followed(rng, name):
    x, block = scene(rng, 2, length=5000).x, BLOCKS[name]()
    block.set_flush(True)
    padded = np.pad(x, [(0, 0), (0, block.latency())])
    assert np.array_equal(stream(block, x, 2, 1000), stream(BLOCKS[name](), padded, 2, 1000))


def test_a_decimator_flushes_whole_outputs(rng):
    block = amlss.wideband_cc(2, 2, decimation=8)
    block.set_flush(True)
    length = stream(block, scene(rng, 2, length=5003).x, 2).shape[1]
    assert length == 5003 // 8 + -(-block.latency() // 8)


def test_without_a_flush_the_outputs_are_as_long_as_the_inputs(rng):
    assert stream(BLOCKS["look-ahead"](), scene(rng, 2, length=3000).x, 2).shape == (2, 3000)


def packets_behind(chain, x, lengths):
    tags = [
        tag(at, "packet_len", n) for at, n in zip(np.cumsum([0, *lengths]), lengths, strict=False)
    ]
    graph, store = gr.top_block(), blocks.message_debug()
    for port, row in enumerate(x):
        source = blocks.vector_source_c(row.tolist(), False, 1, tags)
        graph.connect(source, *((block, port) for block in chain))
    graph.connect((chain[-1], 1), blocks.null_sink(gr.sizeof_gr_complex))
    packer = pdu.tagged_stream_to_pdu(gr.types.complex_t, "packet_len")
    graph.connect(chain[-1], blocks.multiply_const_cc(1), packer)
    graph.msg_connect(packer, "pdus", store, "store")
    graph.run()
    return [pmt.to_python(pmt.cdr(store.get_message(k))) for k in range(store.num_messages())]


@pytest.mark.parametrize(
    "names", [*([name] for name in BLOCKS), ["aligner", "look-ahead"]], ids=str
)
def test_tagged_stream_blocks_get_every_packet(rng, names):
    lengths = rng.integers(200, 600, 12).tolist()
    x, chain = scene(rng, 2, length=sum(lengths)).x, [BLOCKS[name]() for name in names]
    packets = packets_behind(chain, x, lengths)
    assert [len(packet) for packet in packets[-12:]] == lengths
    assert sum(map(len, packets[:-12])) == sum(block.latency() for block in chain)
    for name in names:
        alone = BLOCKS[name]()
        alone.set_flush(True)
        x = stream(alone, x, 2)
    assert np.allclose(np.concatenate(packets), x[0], atol=1e-6)
