import gc

import numpy as np
import pytest
from flowgraphs import tag
from gnuradio import amlss, blocks, digital, gr
from scenes import gaussian, normalised, rotation
from scipy.signal import resample

CONSTELLATIONS = {
    2: digital.constellation_bpsk,
    4: digital.constellation_dqpsk,
    8: digital.constellation_8psk_natural,
}


def transmit(rng, symbols, order=4, sps=4, snr_db=20, offset=0.004):
    """Bits, and their samples from GNU Radio's modulator; `offset` is in cycles per symbol."""
    data = rng.integers(256, size=symbols * (order.bit_length() - 1) // 8, dtype=np.uint8)
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    modulator = digital.generic_mod(CONSTELLATIONS[order]().base(), True, sps, True, 0.35)
    graph.connect(blocks.vector_source_b(data.tolist()), modulator, sink)
    graph.run()
    x = normalised(np.array(sink.data()))
    x *= rotation(offset / sps, len(x)) * np.exp(2j * np.pi * rng.random())
    return np.unpackbits(data), x + 10 ** (-snr_db / 20) * gaussian(rng, len(x))


def receive(x, *arguments, max_items=100_000, tags=(), **options):
    graph, receiver = gr.top_block(), amlss.psk_receiver(*arguments, **options)
    bits, symbols = blocks.vector_sink_b(), blocks.vector_sink_c()
    graph.connect(blocks.vector_source_c(x.tolist(), False, 1, tags), receiver, bits)
    graph.connect((receiver, 1), symbols)
    graph.run(max_items)
    return np.array(bits.data(), np.uint8), np.array(symbols.data())


def holds(received, sent):
    return sent.tobytes() in received.tobytes()


def mer_db(symbols):
    decided = np.sign(symbols.real) + 1j * np.sign(symbols.imag)
    gain = np.vdot(decided, symbols) / np.vdot(decided, decided)
    return -10 * np.log10(np.mean(abs(symbols / gain - decided) ** 2) / 2)


@pytest.mark.parametrize(
    ("order", "sps", "scale"), [(2, 4, 1), (4, 4, 1e-6), (4, 2, 1e6), (4, 10, 1), (8, 4, 1)]
)
def test_decodes_the_stock_modulator(rng, order, sps, scale):
    sent, x = transmit(rng, 4000, order, sps)
    bits, _ = receive(scale * x, CONSTELLATIONS[order](), sps)
    assert holds(bits, sent[len(sent) // 4 : -200])


def test_mer_is_near_the_matched_filter_bound(rng):
    symbols = receive(transmit(rng, 8000, snr_db=15)[1])[1][2000:]
    assert mer_db(symbols) > 15 + 10 * np.log10(4) - 0.6
    assert np.mean(abs(symbols) ** 2) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("sps", [2.5, 8, 11.3, 20, 64, 256])
def test_mer_holds_at_any_rate_and_with_a_clock_error(rng, sps):
    clean = transmit(rng, 2400, snr_db=np.inf)[1]
    x = resample(clean, round(len(clean) * sps / 4 * 1.001))
    symbols = receive(x + np.sqrt(sps / 100) * gaussian(rng, len(x)), None, sps)[1]
    assert mer_db(symbols[1400:]) > 19


def test_needs_no_reference_while_it_runs(rng):
    sent, x = transmit(rng, 2000)
    graph, bits = gr.top_block(), blocks.vector_sink_b()
    graph.connect(blocks.vector_source_c(x.tolist()), amlss.psk_receiver(), bits)
    gc.collect()
    graph.run()
    assert holds(np.array(bits.data(), np.uint8), sent[2000:-200])


@pytest.mark.parametrize("offset", [-0.15, 0.05])
def test_wide_carrier_offset(rng, offset):
    sent, x = transmit(rng, 12000, offset=offset)
    assert holds(receive(x, max_offset=0.2)[0], sent[12000:-200])


@pytest.mark.parametrize("gap", ["zeros", "noise", "any bits"])
def test_relocks_after_a_gap(rng, gap):
    (first, before), (second, after) = transmit(rng, 3000), transmit(rng, 6000, offset=-0.008)
    between = {
        "zeros": np.zeros(200_000),
        "noise": 0.01 * gaussian(rng, 200_000),
        "any bits": np.repeat([np.nan, np.inf, 3e38, -np.inf * 1j, 1e-42], 1000),
    }[gap]
    bits, symbols = receive(np.concatenate([between, before, between, after]))
    assert np.isfinite(symbols).all()
    assert holds(bits, first[1500:-200])
    assert holds(bits, second[1500:-200])


def test_buffer_size_changes_nothing(rng):
    x = transmit(rng, 2000)[1]
    small, large = (receive(x, max_items=size)[1][:1900] for size in (64, 100_000))
    np.testing.assert_allclose(small, large, atol=0.02)


def test_tags_change_nothing(rng):
    x = transmit(rng, 20_000)[1]
    tags = [tag(offset, "packet_len", 3) for offset in range(0, len(x), 100)]
    np.testing.assert_allclose(receive(x, tags=tags)[1][:19_900], receive(x)[1][:19_900], atol=0.02)


def test_either_output_may_be_left_open(rng):
    x = transmit(rng, 400)[1].tolist()
    for port, sink in enumerate([blocks.vector_sink_b(), blocks.vector_sink_c()]):
        graph, receiver = gr.top_block(), amlss.psk_receiver()
        graph.connect(blocks.vector_source_c(x), receiver)
        graph.connect((receiver, port), sink)
        graph.run()
        assert len(sink.data()) > 350


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"constellation": digital.constellation_16qam()}, "BPSK, QPSK or 8-PSK"),
        ({"constellation": digital.constellation_qpsk()}, "constellation_dqpsk"),
        ({"constellation": [1, -1]}, "constellation must be an object"),
        ({"samples_per_symbol": 1}, "samples_per_symbol"),
        ({"excess_bw": np.nan}, "excess_bw"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        amlss.psk_receiver(**options)
