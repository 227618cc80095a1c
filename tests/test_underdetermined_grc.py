"""The GRC files of the methods for more sources than antennas."""

import subprocess
import sys

from grc_files import block, compile_graph


def compile_flowgraph(folder, separators):
    """Each separator, given as (id, port type, parameters), between null sources and sinks."""
    blocks = [block("qpsk", "variable_constellation", type="qpsk")]
    connections = []
    for index, (kind, port, parameters) in enumerate(separators):
        name, source, head, sink = (f"{part}{index}" for part in ("sep", "source", "head", "sink"))
        count = parameters.get("num_sources", 3)
        blocks += [
            block(source, "blocks_null_source", type=port),
            block(head, "blocks_head", type=port, num_items=3000),
            block(name, kind, **parameters),
            block(sink, "blocks_null_sink", type=port, num_inputs=count),
        ]
        connections += [[source, "0", head, "0"], [head, "0", name, "0"], [head, "0", name, "1"]]
        connections += [[name, str(output), sink, str(output)] for output in range(count)]
    return compile_graph(folder, blocks, connections)


def test_every_block_compiles_and_runs(tmp_path):
    separators = [
        ("amlss_joint_detector_cc", "complex", {"constellation": "qpsk"}),
        ("amlss_constant_envelope_cc", "complex", {}),
        *[
            (kind, port, {"type": port})
            for kind in ("amlss_nonsparse_xx", "amlss_spectral_xx")
            for port in ("complex", "float")
        ],
    ]
    compiled = compile_flowgraph(tmp_path, separators)
    assert compiled.returncode == 0, compiled.stdout
    subprocess.run([sys.executable, tmp_path / "graph.py"], check=True, timeout=60)


def test_impossible_settings_are_flagged(tmp_path):
    separators = [
        ("amlss_joint_detector_cc", "complex", {"constellation": "qpsk", "num_sources": 7}),
        ("amlss_constant_envelope_cc", "complex", {"num_sources": 5}),
        ("amlss_nonsparse_xx", "complex", {"num_sources": 9}),
        ("amlss_spectral_xx", "complex", {"fft_size": 500}),
    ]
    assert compile_flowgraph(tmp_path, separators).stdout.count("Assertion") >= len(separators)
