"""`burst_separator_c` in flowgraphs, beside GNU Radio's own blocks."""

import subprocess
import sys

import numpy as np
import pmt
import pytest
from flowgraphs import tag
from gnuradio import amlss, blocks, digital, gr, pdu
from grc_files import block, compile_graph
from packet_scenes import KINDS, Sent, Traffic, traffic
from scenes import ula


def fed(x, tags=(), **options):
    graph, separator = gr.top_block(), amlss.burst_separator_c(len(x), **options)
    for port, row in enumerate(x):
        graph.connect(blocks.vector_source_c(row.tolist(), False, 1, list(tags)), (separator, port))
    return graph, separator


def messages(graph, source, port, max_items=100_000):
    """(metadata, samples) of each PDU, in order of time."""
    graph.msg_connect(source, port, store := blocks.message_debug(), "store")
    graph.run(max_items)
    pdus = [store.get_message(k) for k in range(store.num_messages())]
    pairs = [(pmt.to_python(pmt.car(p)), pmt.to_python(pmt.cdr(p))) for p in pdus]
    return sorted(pairs, key=lambda pair: pair[0]["start"])


def lone_packets(rng, columns, spacing=2000):
    packets = [
        Sent(1000 + spacing * k, KINDS["GMSK"](rng, 300), 20 * column)
        for k, column in enumerate(columns)
    ]
    return Traffic.of(rng, packets, packets[-1].stop + 20).x


@pytest.mark.parametrize("max_items", [7, 100_000])
def test_the_pdus_are_the_bursts_to_the_last_sample(rng, max_items):
    x = traffic(rng, "pulsed", count=40).x[:, :-1000]
    bursts = amlss.separate_bursts(x, max_length=4096)
    pdus = messages(*fed(x, max_length=4096), "bursts", max_items)
    assert bursts[-1].start + len(bursts[-1].samples) > x.shape[1] - 300
    for burst, (metadata, samples) in zip(bursts, pdus, strict=True):
        assert np.array_equal(samples, burst.samples)
        for key in set(burst._fields) - {"samples"}:
            assert np.array_equal(metadata.get(key), getattr(burst, key))


def test_time_and_tuning_follow_the_radios_tags(rng):
    x = lone_packets(rng, [ula(4, [10])[:, 0]] * 4)
    times = [tag(at, "rx_time", 0) for at in (0, 2000)]
    for made, seconds in zip(times, (100, 200), strict=True):
        made.value = pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(0.9995))
    tunings = [tag(0, "rx_rate", 1e6), tag(0, "rx_freq", 1e9), tag(6000, "rx_freq", 2e9)]
    found = [m for m, _ in messages(*fed(x, [*times, *tunings, tag(9, "rx_time", "x")]), "bursts")]
    expected = [100.9995 + found[0]["start"] / 1e6] + [
        200.9975 + m["start"] / 1e6 for m in found[1:]
    ]
    assert [sum(m["rx_time"]) for m in found] == pytest.approx(expected, abs=1e-9)
    assert [m["rx_time"][0] for m in found] == [101, 201, 201, 201]
    assert [(m["rx_freq"], m["sender"]) for m in found] == [(1e9, 0)] * 3 + [(2e9, 1)]


def test_without_tags_time_counts_from_the_first_sample(rng):
    x = lone_packets(rng, ula(2, [0]).T)
    ((timed, _),) = messages(*fed(x, sample_rate=1e3), "bursts")
    ((untimed, _),) = messages(*fed(x), "bursts")
    assert sum(timed["rx_time"]) == pytest.approx(timed["start"] / 1e3)
    assert "rx_time" not in untimed


def test_gnu_radios_modem_decodes_two_packets_that_collide(rng):
    bits = rng.integers(2, size=(2, 400))
    packets = []
    for start, row, column in zip((3000, 3500), bits, 20 * ula(2, [0, 40]).T, strict=True):
        graph, sink = gr.top_block(), blocks.vector_sink_c()
        graph.connect(
            blocks.vector_source_b(row.tolist()), digital.gmsk_mod(4, do_unpack=False), sink
        )
        graph.run()
        packets.append(Sent(start, np.array(sink.data()), column))
    graph, separator = fed(Traffic.of(rng, packets, 12_000).x)
    stream, sink = (
        pdu.pdu_to_tagged_stream(gr.types.complex_t, "packet_len"),
        blocks.vector_sink_b(),
    )
    graph.msg_connect(separator, "bursts", stream, "pdus")
    graph.connect(stream, digital.gmsk_demod(4), blocks.head(1, 780), sink)
    graph.run()
    for row in bits:
        assert bytes(row[120:360].tolist()) in bytes(sink.data())


def test_the_bearing_estimator_gives_every_burst_its_bearing(rng):
    angles = [-40, 5, 30] * 20
    graph, separator = fed(lone_packets(rng, ula(4, angles).T, 600))
    estimator = amlss.bearing_estimator(amlss.linear_array(4))
    graph.msg_connect(separator, "bursts", estimator, "status")
    pdus = messages(graph, estimator, "bearings")
    assert [m["bearing_deg"] for m, _ in pdus] == pytest.approx(angles, abs=0.5)
    assert min(len(samples) for _, samples in pdus) >= 300


def test_the_bearing_estimator_calibrates_on_a_burst(rng):
    cables = np.exp(2j * np.pi * rng.random(4))
    graph, separator = fed(lone_packets(rng, ula(4, [20, -35]).T * cables))
    estimator = amlss.bearing_estimator(amlss.linear_array(4))
    estimator.calibrate(20)
    graph.msg_connect(separator, "bursts", estimator, "status")
    angles = [m["bearing_deg"] for m, _ in messages(graph, estimator, "bearings")]
    assert angles == pytest.approx([20, -35], abs=0.5)


def test_a_bad_sample_rate_is_named():
    with pytest.raises(ValueError, match="sample_rate"):
        amlss.burst_separator_c(2, sample_rate=float("nan"))


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_in_grc(rng, tmp_path, language):
    for name, row in zip("ab", lone_packets(rng, ula(2, [0, 30]).T), strict=True):
        row.tofile(tmp_path / name)
    parts = [
        block("separator", "amlss_burst_separator_c", num_antennas=2, sample_rate="2e6"),
        block("debug", "blocks_message_debug"),
        *(block(name, "blocks_file_source", file=tmp_path / name, repeat=False) for name in "ab"),
    ]
    connections = [
        ["a", "0", "separator", "0"],
        ["b", "0", "separator", "1"],
        ["separator", "bursts", "debug", "print"],
    ]
    compiled = compile_graph(tmp_path, parts, connections, output_language=language)
    assert compiled.returncode == 0, compiled.stdout
    if language == "cpp":
        assert (
            "burst_separator_c::make(2, 65536, 12, " in (tmp_path / "graph/graph.cpp").read_text()
        )
    else:
        printed = subprocess.check_output([sys.executable, tmp_path / "graph.py"], text=True)
        assert printed.count("rx_time") == 2
