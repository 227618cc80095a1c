"""The options that say how to read a capture."""

import argparse
from pathlib import Path
from typing import Any

from ..arrays import MAX_ANTENNAS
from ..progress import progress
from ..recordings import Capture, open_capture
from ..recordings.formats import ENDINGS
from .options import number, whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def add_alignment(add: Any, usual_reach: str = "search the capture") -> None:
    add("--no-align", dest="align", action="store_false", help="take the antennas to be in step")
    add(
        "--max-delay",
        type=whole(1),
        metavar="N",
        help=f"between antennas, in samples (default: {usual_reach})",
    )


def max_delay(arguments: argparse.Namespace) -> int | None:
    return arguments.max_delay if arguments.align else 0


def opened(arguments: argparse.Namespace) -> Capture:
    return open_capture(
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
        checksum=False,  # `verify` checks it, with progress
    )


def verify(capture: Capture, arguments: argparse.Namespace) -> None:
    for claim in capture.checksums if arguments.checksum else []:
        with progress(claim.file.size, "Checking", "B", arguments.quiet) as bar:
            claim.verify(bar.update)


def _files(arguments: argparse.Namespace) -> list[Any]:
    """A --join that names no files joins the others."""
    if [] in arguments.join:
        return [arguments.files, *filter(None, arguments.join)]
    return arguments.files + arguments.join
