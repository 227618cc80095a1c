"""Write a simulated array capture in SigMF, to try `separate` on."""

import argparse
import re
import shlex
from pathlib import Path

import numpy as np

from .. import amlss_python, traffic
from ..arrays import MAX_ANTENNAS
from ..progress import progress
from ..recordings.capture import Segment, hertz
from ..recordings.ownership import is_own_recording
from ..recordings.sigmf_writer import SigmfWriter
from ..recordings.staging import staged
from ..signals import CHUNK_SYMBOLS, SIGNALS
from .options import add_fading, add_overwrite, number, whole
from .terminal import table

# How every release has begun the description, by which --overwrite knows a simulated capture.
DESCRIPTION = "Simulated: "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", type=Path, nargs="?", default=Path("capture"), help="default: %(default)s")
    add(
        "--scene",
        choices=traffic.SCENES,
        default="steady",
        help="sources that stay on one channel (the default), short packets that collide there, "
        "or a crowded band",
    )
    add("--antennas", type=whole(1, MAX_ANTENNAS), default=4, metavar="N", help="default: 4")
    add(
        "--angles",
        type=float,
        nargs="+",
        metavar="DEG",
        help="one for each source (default: 0 20; 8 senders of packets; 12 in a band)",
    )
    add("--snr", type=float, default=20, metavar="DB", help="default: 20")
    add("--signal", choices=SIGNALS, help="default: qpsk; in a band, qpsk, 16qam and fm")
    add(
        "--samples-per-symbol",
        type=whole(1, 64),
        metavar="N",
        help="default: 4, and 1 for ofdm; at 1 the others share a clock and a carrier",
    )
    add_fading(parser, "HZ")
    add("--profile", type=str.upper, choices=("EPA", "EVA", "ETU"), help="3GPP's multipath")
    add("--delays", type=float, nargs="+", default=[], metavar="SAMPLES", help="of each antenna")
    add("--samples", type=whole(1), default=200_000, metavar="N", help="default: 200000")
    add("--sample-rate", type=number, default=1e6, metavar="HZ", help="default: 1e6")
    add("--frequency", type=number, default=915e6, metavar="HZ", help="default: 915e6")
    add("--seed", type=whole(0), default=0)
    add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    rate: float = arguments.sample_rate
    hertz(rate, "--sample-rate", positive=True)
    segment = Segment(frequency=hertz(arguments.frequency, "--frequency"))
    rng, length = np.random.default_rng(arguments.seed), arguments.samples
    senders = traffic.SCENES[arguments.scene](
        rng, arguments.angles, arguments.signal, arguments.samples_per_symbol
    )
    channel, description = _channel(arguments, senders, rate), _description(arguments, senders)
    chunk = CHUNK_SYMBOLS * min(sender.samples_per_symbol for sender in senders)

    folder = arguments.output.parent
    name = re.sub(r"\.sigmf(-meta|-data)?$", "", arguments.output.name) or "capture"

    def is_result(path: Path) -> bool:
        return path.stem == name and is_own_recording(path, DESCRIPTION)

    with (
        staged(folder, is_result, arguments.overwrite) as staging,
        progress(length, "Simulating", "S") as bar,
    ):
        recording = SigmfWriter(staging, name, arguments.antennas)
        for start in range(0, length, chunk):
            count = min(chunk, length - start)
            x = channel.process(np.array([sender.stream.take(count) for sender in senders]))
            recording.write(start, x.T)
            bar.update(count)
        recording.finish(length, rate, [segment], description)
    print(f"{description}.")
    if arguments.scene == "band":
        print(_band_plan(senders, rate))
    written = shlex.quote(str(folder / f"{name}.sigmf-meta"))
    command = "bursts" if arguments.scene == "packets" else "separate"
    print(f"Separate it with: gr_amlss {command} {written} -o separated")


def _channel(
    arguments: argparse.Namespace, senders: list[traffic.Sender], rate: float
) -> amlss_python.Channel:
    angles = [sender.angle_deg for sender in senders]
    channel = amlss_python.Channel(arguments.antennas, angles, arguments.snr, seed=arguments.seed)
    channel.set_sample_rate(rate)
    earliest = min([0, *arguments.delays])  # a lead is a delay of all the others
    channel.set_antenna_delays([(delay - earliest) / rate for delay in arguments.delays])
    channel.set_carrier_offsets([sender.carrier * rate for sender in senders])
    channel.set_source_gains_db([sender.gain_db for sender in senders])
    channel.set_delay_profiles([arguments.profile or "flat"])
    k_factors, spreads = (
        [] if v is None else [v] for v in (arguments.k_factor, arguments.spread_deg)
    )
    if arguments.doppler is not None or arguments.profile:
        channel.set_fading([arguments.doppler or 0], k_factors, spreads)
    elif k_factors or spreads:
        raise ValueError("--k-factor and --spread need fading: give --doppler")
    return channel


def _description(arguments: argparse.Namespace, senders: list[traffic.Sender]) -> str:
    kinds = ", ".join(dict.fromkeys(sender.signal for sender in senders))
    what = {"steady": kinds, "packets": f"packets of {kinds}", "band": f"a band of {kinds}"}
    angles = ", ".join(f"{sender.angle_deg:g}" for sender in senders)
    parts = [
        f"{DESCRIPTION}{what[arguments.scene]} at {angles} degrees on {arguments.antennas} "
        f"antennas half a wavelength apart, SNR {arguments.snr:g} dB",
        arguments.profile and f"{arguments.profile} multipath",
        arguments.doppler is not None and f"fading at {arguments.doppler:g} Hz",
        arguments.k_factor and f"K = {arguments.k_factor:g}",
        arguments.spread_deg is not None and f"spread {arguments.spread_deg:g} degrees",
    ]
    return ", ".join(part for part in parts if part)


def _band_plan(senders: list[traffic.Sender], rate: float) -> str:
    rows = [
        [
            s.signal,
            f"{s.angle_deg:g}",
            f"{s.carrier * rate:.6g}",
            f"{rate / s.samples_per_symbol:.6g}",
        ]
        for s in sorted(senders, key=lambda sender: sender.carrier)
    ]
    return table([["signal", "degrees", "offset (Hz)", "symbols a second"], *rows])
