"""Write a simulated array capture in SigMF, to try `separate` on."""

import argparse
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .. import amlss_python
from ..arrays import MAX_ANTENNAS
from ..modulation import CONSTELLATIONS, EXCESS_BANDWIDTH, PULSE_SYMBOLS
from ..recordings.capture import Segment, hertz
from ..recordings.ownership import is_own_recording
from ..recordings.sigmf_writer import SigmfWriter
from ..recordings.staging import staged
from .options import add_overwrite, number, whole
from .terminal import progress

# Bounds the memory. A seed gives other symbols if it changes.
CHUNK_SYMBOLS = 8192
# In cycles per symbol: crystals a few parts per million apart.
WIDEST_CARRIER_OFFSET = 0.004
# The RMS phase step of an FM source, in radians per symbol of its message.
FM_DEVIATION = 1.2
# How every release has begun the description, by which --overwrite knows a simulated capture.
DESCRIPTION = "Simulated: "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", type=Path, nargs="?", default=Path("capture"), help="default: %(default)s")
    add("--antennas", type=whole(1, MAX_ANTENNAS), default=4, metavar="N", help="default: 4")
    add("--angles", type=float, nargs="+", default=[0, 20], metavar="DEG", help="default: 0 20")
    add("--snr", type=float, default=20, metavar="DB", help="default: 20")
    add("--signal", choices=[*CONSTELLATIONS, "fm"], default="qpsk", help="default: qpsk")
    add(
        "--samples-per-symbol",
        type=whole(1, 64),
        default=4,
        metavar="N",
        help="default: 4; at 1 the sources share a clock and a carrier",
    )
    add("--delays", type=float, nargs="+", default=[], metavar="SAMPLES", help="of each antenna")
    add("--samples", type=whole(1), default=200_000, metavar="N", help="default: 200000")
    add("--sample-rate", type=number, default=1e6, metavar="HZ", help="default: 1e6")
    add("--frequency", type=number, default=915e6, metavar="HZ", help="default: 915e6")
    add("--seed", type=whole(0), default=0)
    add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    rate = hertz(arguments.sample_rate, "--sample-rate", positive=True)
    segment = Segment(frequency=hertz(arguments.frequency, "--frequency"))
    rng, count = np.random.default_rng(arguments.seed), len(arguments.angles)
    sps, length = arguments.samples_per_symbol, arguments.samples
    channel = amlss_python.Channel(
        arguments.antennas, arguments.angles, arguments.snr, seed=arguments.seed
    )
    earliest = min([0, *arguments.delays])  # a lead is a delay of all the others
    channel.set_antenna_delays([delay - earliest for delay in arguments.delays])
    if sps > 1:
        channel.set_carrier_offsets(rng.uniform(-1, 1, count) * WIDEST_CARRIER_OFFSET / sps)
    sources = [_transmitter(rng, arguments.signal, sps) for _ in range(count)]

    folder = arguments.output.parent
    name = re.sub(r"\.sigmf(-meta|-data)?$", "", arguments.output.name) or "capture"
    angles = ", ".join(f"{angle:g}" for angle in arguments.angles)
    description = (
        f"{DESCRIPTION}{arguments.signal} at {angles} degrees on {arguments.antennas} antennas "
        f"half a wavelength apart, SNR {arguments.snr:g} dB"
    )

    def is_result(path: Path) -> bool:
        return path.stem == name and is_own_recording(path, DESCRIPTION)

    with (
        staged(folder, is_result, arguments.overwrite) as staging,
        progress(length, "Simulating", "S") as bar,
    ):
        recording = SigmfWriter(staging, name, arguments.antennas)
        for start in range(0, length, CHUNK_SYMBOLS * sps):
            x = channel.process(np.array([next(source)[: length - start] for source in sources]))
            recording.write(start, x.T)
            bar.update(x.shape[1])
        recording.finish(length, rate, [segment], description)
    written = shlex.quote(str(folder / f"{name}.sigmf-meta"))
    print(f"{description}.\nSeparate it with: gr_amlss separate {written} -o separated")


def _transmitter(rng: np.random.Generator, signal: str, sps: int) -> Iterator[np.ndarray]:
    """An endless source of unit power, a chunk at a time."""
    from gnuradio.filter import firdes

    pulse = np.ones(1)
    if sps > 1:
        pulse = np.array(
            firdes.root_raised_cosine(1, sps, 1, EXCESS_BANDWIDTH, PULSE_SYMBOLS * sps)
        )
        pulse = np.pad(pulse * np.sqrt(sps / np.sum(pulse**2)), (rng.integers(sps), 0))
    past, phase = np.zeros(len(pulse) - 1), 0.0
    while True:
        impulses = np.zeros(CHUNK_SYMBOLS * sps, complex)
        if signal == "fm":
            impulses[::sps] = rng.normal(size=CHUNK_SYMBOLS)
        else:
            impulses[::sps] = rng.choice(CONSTELLATIONS[signal], CHUNK_SYMBOLS)
        joined = np.concatenate([past, impulses])
        past, shaped = joined[len(impulses) :], np.convolve(joined, pulse, "valid")
        if signal == "fm":
            phases = phase + np.cumsum(shaped.real) * FM_DEVIATION / sps
            phase, shaped = phases[-1], np.exp(1j * phases)
        yield shaped
