"""Separate the transmitters in a recording, and write one SigMF recording for each."""

import argparse
import json
import re
from pathlib import Path

import numpy as np

from ..arrays import MAX_ANTENNAS, MAX_PORTS
from ..batch.findings import DESCRIPTION
from ..batch.separation import Settings, separate_capture
from ..interruption import interruptibly
from ..methods import METHODS, is_pulse_shaped
from ..modulation import CONSTELLATIONS
from ..progress import progress
from ..recordings.ownership import is_own_picture, is_own_recording
from ..recordings.staging import staged
from . import bearings, inputs, report, trace_files
from .options import add_overwrite, whole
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
    inputs.add_arguments(parser)

    add = parser.add_argument_group("separation").add_argument
    add("--method", choices=["auto", *METHODS], default="auto", help="default: auto")
    add(
        "--sources",
        type=whole(1, MAX_PORTS),
        metavar="N",
        help="the most at once (default: count them)",
    )
    inputs.add_alignment(add)
    add("--taps", dest="num_taps", type=whole(1), metavar="N", help="amlss: for multipath")
    add("--constellation", type=str.lower, choices=CONSTELLATIONS, help="joint: of all the sources")
    add("--samples-per-symbol", type=float, metavar="N", help="joint: 1 (default), or 2 to 64")
    add("--excess-bw", type=float, metavar="SHARE", help="joint: the pulses' roll-off (0.35)")
    add("--fft-size", type=whole(1), metavar="N", help="spectral: about 60 ms for speech")
    add("--mixing", type=Path, metavar="FILE.npy", help="focuss: the matrix, antennas by sources")
    add("--learning-rate", type=float, metavar="RATE", help="of a sample-by-sample rule")
    add("--score", help="of a sample-by-sample rule: sub_gaussian or super_gaussian")
    bearings.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = _settings(arguments)
    with (
        inputs.opened(arguments) as capture,
        staged(arguments.output, _is_result, arguments.overwrite, capture.paths) as staging,
    ):
        array = bearings.array_of(arguments, capture)
        for name in (PICTURE,) * arguments.picture + trace_files.NAMES * arguments.trace:
            staging.path(name)  # refuses another program's file before the work
        inputs.verify(capture, arguments)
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
    summary = report.summary(capture, found, arguments.output, picture)
    if array:
        array.add_bearings(summary)
    print(json.dumps(summary, indent=2) if arguments.json else report.as_text(headline, summary))


def _is_result(path: Path) -> bool:
    if re.fullmatch("source_[0-9]+", path.stem):
        return is_own_recording(path, DESCRIPTION)
    return is_own_picture(path) if path.name == PICTURE else trace_files.is_own(path)


def _settings(arguments: argparse.Namespace) -> Settings:
    has_options = arguments.trace or any(
        getattr(arguments, name) is not None for name in METHOD_OPTIONS
    )
    if arguments.method == "auto" and has_options:
        arguments.method = "amlss"
    method, options = METHODS.get(arguments.method, METHODS["amlss"]), {}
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
    return Settings(arguments.method, count, inputs.max_delay(arguments), options, arguments.trace)


def _load_matrix(path: Path) -> np.ndarray:
    refusal = ValueError(f"--mixing {path}: it must be a .npy file of antennas by sources")
    try:
        matrix = np.lib.format.open_memmap(path, "r")
    except ValueError:
        raise refusal from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "iufc" or max(matrix.shape) > MAX_ANTENNAS:
        raise refusal
    return np.array(matrix)
