"""Separate two QPSK sources in a flowgraph, and draw the result."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from .. import amlss_python
from ..modulation import CONSTELLATIONS
from .options import whole
from .terminal import table

# The scene of the AMLSS paper.
NUM_ANTENNAS = 4
ANGLES_DEG = (0, 20)
# Enough to measure an SINR to 0.02 dB.
NUM_SYMBOLS = 50_000
# The figures leave out the start, while the separator finds the sources.
ACQUISITION = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--snr", type=float, default=15, metavar="DB", help="default: 15")
    parser.add_argument("--seed", type=whole(0), default=0, help="of the symbols and the noise")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("amlss_demo.png"),
        metavar="PICTURE",
        help="default: %(default)s",
    )


def run(arguments: argparse.Namespace) -> None:
    from .. import metrics
    from ..pictures import plots

    qpsk = CONSTELLATIONS["qpsk"]
    sent = np.random.default_rng(arguments.seed).choice(qpsk, (len(ANGLES_DEG), NUM_SYMBOLS))
    channel = amlss_python.ula_channel_cc(
        NUM_ANTENNAS, ANGLES_DEG, arguments.snr, seed=arguments.seed
    )
    separator = amlss_python.separator_cc(NUM_ANTENNAS, len(ANGLES_DEG))
    sent, x, y = (rows[:, ACQUISITION:] for rows in (sent, *_flow(sent, channel, separator)))

    ideal = metrics.oracle(channel.mixing(), arguments.snr) @ x
    ports, sinr_db = metrics.match(sent, y)
    columns = {
        "source": [f"QPSK at {angle} deg" for angle in ANGLES_DEG],
        "port": ports,
        "antenna 1": [f"{metrics.sinr_db(row, x[1])[0]:.2f} dB" for row in sent],
        "separated": [f"{value:.2f} dB" for value in sinr_db],
        "oracle": [f"{value:.2f} dB" for value in metrics.sinr_db(sent, ideal)],
        "bit error rate": [f"{rate:.2g}" for rate in metrics.bit_error_rate(sent, y, qpsk)],
        "oracle's": [f"{rate:.2g}" for rate in metrics.bit_error_rate(sent, ideal, qpsk)],
    }
    scene = f"Two QPSK sources on one channel, {NUM_ANTENNAS} antennas, SNR {arguments.snr:g} dB"
    print(f"{scene}: SINR over {sent.shape[1]} symbols\n")
    print(table([list(columns), *zip(*columns.values(), strict=True)]))
    print("\nThe oracle is the best linear beamformer, given the true channel.")

    figure = plots.new_figure(10, 3.8, scene)
    before, *after = figure.subplots(1, 1 + len(ports), gridspec_kw={"top": 0.8, "bottom": 0.08})
    plots.constellation(before, x[1], "Before: antenna 1", plots.INPUT_COLOUR)
    for axes, port, angle, value in zip(after, ports, ANGLES_DEG, sinr_db, strict=True):
        title = f"After: the source at {angle}°, SINR {value:.1f} dB"
        plots.constellation(axes, y[port], title, plots.colour(port))
    picture = arguments.output if arguments.output.suffix else Path(f"{arguments.output}.png")
    figure.savefig(picture)
    print(f"The constellations before and after are in {picture}")


def _flow(sent: np.ndarray, channel: Any, separator: Any) -> tuple[np.ndarray, np.ndarray]:
    """Runs sources, channel and separator; returns the antennas' samples and the ports'."""
    from gnuradio import blocks, gr

    graph = gr.top_block()
    antennas = [blocks.vector_sink_c() for _ in range(NUM_ANTENNAS)]
    ports = [blocks.vector_sink_c() for _ in sent]
    for index, symbols in enumerate(sent):
        graph.connect(blocks.vector_source_c(symbols.tolist()), (channel, index))
        graph.connect((separator, index), ports[index])
    for index, sink in enumerate(antennas):
        graph.connect((channel, index), (separator, index))
        graph.connect((channel, index), sink)
    graph.run()
    return np.array([sink.data() for sink in antennas]), np.array([sink.data() for sink in ports])
