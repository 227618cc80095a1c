"""The separator's optional ports in GRC."""

import subprocess
import sys

import numpy as np
import pytest
from gnuradio import amlss
from grc_files import block, compile_graph
from scenes import scene


def compile_separator(folder, last_port, language="python", **parameters):
    """From two files to one, with the trace printed."""
    blocks = [
        block("separator", "amlss_separator_cc", num_antennas=2, num_sources=1, **parameters),
        block("unused", "blocks_null_sink"),
        block("last", "blocks_file_sink", file=folder / "last"),
        *(block(name, "blocks_file_source", file=folder / name, repeat=False) for name in "ab"),
    ]
    connections = [
        ["a", "0", "separator", "0"],
        ["b", "0", "separator", "1"],
        ["separator", "0", "unused", "0"],
        ["separator", str(last_port), "last", "0"],
    ]
    if language == "python":
        blocks.append(block("debug", "blocks_message_debug"))
        connections.append(["separator", "trace", "debug", "print"])
    compiled = compile_graph(folder, blocks, connections, output_language=language)
    assert compiled.returncode == 0, compiled.stdout


@pytest.mark.parametrize("rest", [False, True])
def test_the_last_port_and_the_trace(rng, tmp_path, rest):
    x = scene(rng, 2, [10]).x
    for name, row in zip("ab", x, strict=True):
        row.tofile(tmp_path / name)
    compile_separator(tmp_path, int(rest), **({"rest": True} if rest else {}))
    printed = subprocess.check_output([sys.executable, tmp_path / "graph.py"], text=True)
    assert "took a new scene" in printed
    expected = amlss.Separator(2, 1, rest=rest).process(x)[-1]
    assert np.array_equal(np.fromfile(tmp_path / "last", np.complex64), expected)


def test_the_rest_in_a_cpp_flowgraph(tmp_path):
    compile_separator(tmp_path, 1, "cpp", rest=True)
    code = (tmp_path / "graph" / "graph.cpp").read_text()
    assert "separator_cc::make(2, 1, 1, 0, true)" in code
    assert "connect(this->separator, 1, this->last, 0)" in code
