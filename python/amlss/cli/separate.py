"""Separate the transmitters in a recording, and write one SigMF recording for each."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import MAX_ANTENNAS
from ..batch.findings import DESCRIPTION
from ..batch.separation import Settings, separate_capture
from ..interruption import interruptibly
from ..methods import METHODS, is_pulse_shaped
from ..modulation import CONSTELLATIONS
from ..progress import progress
from ..recordings import open_capture
from ..recordings.formats import ENDINGS
from ..recordings.ownership import is_own_picture, is_own_recording
from ..recordings.staging import staged
from . import report, trace_files
from .options import add_overwrite, number, whole
from .terminal import tell

PICTURE = "overview.png"
# The command line's name for each option of a method.
METHOD_OPTIONS = {
    "num_taps": "--taps",
    "constellation": "--constellation",
    "samples_per_symbol": "--samples-per-symbol",
    "excess_bw": "--excess-bw",
    "fft_size": "--fft-size",
    "mixing": "--mixing",
    "learning_rate": "--learning-rate",
    "score": "--score",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="*", metavar="FILE", help="one for all antennas, or one for each")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder of the results")
    add_overwrite(parser)
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--no-picture", dest="picture", action="store_false", help=f"leave out {PICTURE}")
    add("--trace", action="store_true", help=f"amlss: write {' and '.join(trace_files.NAMES)}")
    add("--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("what a file may not say").add_argument
    add("--format", type=str.lower, choices=ENDINGS, help="default: by the name's ending")
    add(
        "--channels", type=whole(1, MAX_ANTENNAS), metavar="N", help="antennas in raw files, in all"
    )
    add("--header-bytes", type=whole(0), default=0, metavar="N", help="to skip in each raw file")
    add(
        "--variable",
        action="append",
        default=[],
        metavar="NAME",
        help="in a .mat or .npz; may be repeated",
    )
    add("--axes", default=(), metavar="NAMES", help="of an array, such as frame,antenna,time,iq")
    add(
        "--join",
        type=Path,
        nargs="*",
        action="append",
        default=[],
        metavar="FILE",
        help="these files follow one another in time; may be repeated for each antenna",
    )
    add(
        "--no-join",
        dest="may_join",
        action="store_false",
        help="they are antennas, whatever their times",
    )
    add("--iq", action="store_const", const=True, help="pairs of real channels are I and Q")
    add("--real", dest="iq", action="store_const", const=False, help="they are real sensors")
    add("--sample-rate", type=number, metavar="HZ", help="such as 2.4M")
    add("--frequency", type=number, metavar="HZ", help="that the radio was tuned to")
    add("--no-checksum", dest="checksum", action="store_false", help="skip SigMF's core:sha512")

    add = parser.add_argument_group("the part to read").add_argument
    add("--start", type=whole(0), metavar="N", help="its first sample")
    add("--samples", type=whole(1), metavar="N", help="its length")
    add("--start-time", type=number, metavar="SECONDS", help="in place of --start")
    add("--duration", type=number, metavar="SECONDS", help="in place of --samples")

    add = parser.add_argument_group("separation").add_argument
    add("--method", choices=METHODS, default="amlss", help="default: amlss")
    add(
        "--sources",
        type=whole(1, MAX_ANTENNAS),
        metavar="N",
        help="the most at once (default: count them)",
    )
    add("--no-align", dest="align", action="store_false", help="take the antennas to be in step")
    add(
        "--max-delay",
        type=whole(1),
        metavar="N",
        help="between antennas, in samples (default: search the capture)",
    )
    add("--taps", dest="num_taps", type=whole(1), metavar="N", help="amlss: for multipath")
    add("--constellation", type=str.lower, choices=CONSTELLATIONS, help="joint: of all the sources")
    add("--samples-per-symbol", type=number, metavar="N", help="joint: 1 (default), or 2 to 64")
    add("--excess-bw", type=float, metavar="SHARE", help="joint: the pulses' roll-off (0.35)")
    add("--fft-size", type=whole(1), metavar="N", help="spectral: about 60 ms for speech")
    add("--mixing", type=Path, metavar="FILE.npy", help="focuss: the matrix, antennas by sources")
    add("--learning-rate", type=float, metavar="RATE", help="of a sample-by-sample rule")
    add("--score", help="of a sample-by-sample rule: sub_gaussian or super_gaussian")


def run(arguments: argparse.Namespace) -> None:
    settings = _settings(arguments)
    with (
        open_capture(
            _files(arguments),
            format=arguments.format,
            channels=arguments.channels,
            variables=arguments.variable,
            header_bytes=arguments.header_bytes,
            axes=arguments.axes,
            iq=arguments.iq,
            join=arguments.may_join,
            sample_rate=arguments.sample_rate,
            frequency=arguments.frequency,
            start=arguments.start,
            samples=arguments.samples,
            start_time=arguments.start_time,
            duration=arguments.duration,
            checksum=False,  # checked below, with progress
        ) as capture,
        staged(arguments.output, _is_result, arguments.overwrite, capture.paths) as staging,
    ):
        for name in (PICTURE,) * arguments.picture + trace_files.NAMES * arguments.trace:
            staging.path(name)  # refuses another program's file before the work
        for claim in capture.checksums if arguments.checksum else []:
            with progress(claim.file.size, "Checking", "B", arguments.quiet) as bar:
                claim.verify(bar.update)
        with progress(capture.length, "Separating", "S", arguments.quiet) as bar:
            found = interruptibly(separate_capture, capture, settings, staging, bar.update)
        headline = report.headline(capture, found)
        if arguments.picture:
            from ..pictures import overview

            overview.draw(staging.path(PICTURE), capture, found, headline)
        if arguments.trace:
            trace_files.write(staging, found.decisions)

    for note in capture.notes:
        tell(f"note: {note}")
    picture = arguments.output / PICTURE if arguments.picture else None
    summary = report.summary(capture, found, arguments.method, arguments.output, picture)
    print(json.dumps(summary, indent=2) if arguments.json else report.as_text(headline, summary))


def _files(arguments: argparse.Namespace) -> list[Any]:
    """A --join that names no files joins the others."""
    if [] in arguments.join:
        return [arguments.files, *filter(None, arguments.join)]
    return arguments.files + arguments.join


def _is_result(path: Path) -> bool:
    if re.fullmatch("source_[0-9]+", path.stem):
        return is_own_recording(path, DESCRIPTION)
    return is_own_picture(path) if path.name == PICTURE else trace_files.is_own(path)


def _settings(arguments: argparse.Namespace) -> Settings:
    method, options = METHODS[arguments.method], {}
    for name, flag in METHOD_OPTIONS.items():
        value = getattr(arguments, name)
        if value is not None and name not in method.options:
            users = ", ".join(key for key, other in METHODS.items() if name in other.options)
            raise ValueError(
                f"{flag} does not apply to {arguments.method}: it is for --method {users}"
            )
        if value is not None:
            options[name] = value
        elif name in method.required:
            raise ValueError(f"--method {arguments.method} needs {flag}")
    if arguments.trace and arguments.method != "amlss":
        raise ValueError(f"--trace does not apply to {arguments.method}: it is for --method amlss")
    count = arguments.sources
    if "constellation" in options:
        options["constellation"] = CONSTELLATIONS[options["constellation"]].tolist()
    if "mixing" in options:
        options["mixing"] = _load_matrix(options["mixing"])
        count = count or options["mixing"].shape[1]
    if count is None and not method.linear and not is_pulse_shaped(arguments.method, options):
        raise ValueError(f"--method {arguments.method} cannot count the sources: give --sources N")
    max_delay = arguments.max_delay if arguments.align else 0
    return Settings(arguments.method, count, max_delay, options, arguments.trace)


def _load_matrix(path: Path) -> np.ndarray:
    refusal = ValueError(f"--mixing {path}: it must be a .npy file of antennas by sources")
    try:
        matrix = np.lib.format.open_memmap(path, "r")
    except ValueError:
        raise refusal from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "iufc" or max(matrix.shape) > MAX_ANTENNAS:
        raise refusal
    return np.array(matrix)
