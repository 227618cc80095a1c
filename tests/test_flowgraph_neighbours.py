"""Our blocks beside radios, other blocks and GRC, as these really behave."""

import subprocess
import sys

import numpy as np
import pytest
from flowgraphs import tag
from gnuradio import amlss, blocks, gr
from scenes import scene
from test_underdetermined_grc import compile_flowgraph


def behind_the_aligner(x, tunings):
    """`tunings` holds each antenna's (sample, rx_freq) pairs."""
    graph, aligner, separator = gr.top_block(), amlss.align_cc(len(x)), amlss.easi_cc(len(x), 1)
    for port, (row, tuning) in enumerate(zip(x, tunings, strict=True)):
        tags = [tag(at, "rx_freq", frequency) for at, frequency in tuning]
        graph.connect(blocks.vector_source_c(row.tolist(), False, 1, tags), (aligner, port))
        graph.connect((aligner, port), (separator, port))
    graph.connect(separator, sink := blocks.vector_sink_c())
    graph.run()
    return np.array(sink.data())


@pytest.mark.parametrize("apart", [0.01, 30])
def test_channels_own_frequencies_are_no_retune(rng, apart):
    x, tuned = scene(rng, antennas=2, angles=[10], length=9000).x, 915e6
    same = [(0, tuned)]
    overflows = [[(at, tuned + k * apart) for at in (0, 3000, 5000 + k)] for k in (0, 1)]
    plain = behind_the_aligner(x, [same, same])
    np.testing.assert_array_equal(behind_the_aligner(x, overflows), plain)
    assert (behind_the_aligner(x, [same, [*same, (3000, 916e6)]]) != plain).any()


def test_fft_plans_take_one_thread_whatever_other_blocks_take():
    program = """
import os, numpy as np
from gnuradio import amlss, fft
fft.fft_vcc(64, True, [], False, 3)
threads = len(os.listdir("/proc/self/task"))
amlss.Aligner(2, 16384).prime(np.random.default_rng(0).normal(size=(2, 200_000)))
print(len(os.listdir("/proc/self/task")) - threads)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split()[-1] == b"0"


def test_lists_typed_without_brackets_run(tmp_path):
    channel = {
        "num_antennas": 3,
        "angles_deg": "0, 20",
        "positions": "(0, 0), (0.5, 0), (0, 0.5)",
        "echoes": "(0, -40, 2, 0.5j), (1, 10, 3, 0.1)",
        "source_gains_db": "0, -3",
        "angle_rates": "1e-5",
        "carrier_offsets": "",
        **dict.fromkeys(["antenna_gains_db", "antenna_phases_deg", "antenna_delays"], "0, 1, 2"),
        "dc_offsets": "0, 0.1j, 0",
    }
    rule = {"num_antennas": 2, "num_sources": 2, "initial_mixing": "[1, 0], [0, 1]"}
    rules = [
        (f"amlss_{name}_cc", "complex", rule) for name in ("amlss", "easi", "natural_gradient")
    ]
    compiled = compile_flowgraph(tmp_path, [("amlss_ula_channel_cc", "complex", channel), *rules])
    assert compiled.returncode == 0, compiled.stdout
    subprocess.run([sys.executable, tmp_path / "graph.py"], check=True, timeout=60)
