"""Find and separate the packets of many senders, for a decoder to read."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..batch.bursts import aligned, bursts_of
from ..batch.packet_delays import WINDOW
from ..bursts import MAX_GAP, MAX_LENGTH, Burst, BurstSeparator
from ..interruption import interruptibly
from ..progress import progress
from ..recordings import Capture, burst_writers
from ..recordings.raw import PARTS
from ..recordings.staging import staged
from . import inputs
from .burst_report import Tally
from .options import add_overwrite, whole
from .terminal import tell

PIPE = "-"
# Lets a receiver's filters run out. A decoder that waits for a time-out needs more.
SILENCE = 256
# Bursts are written when they and their silence fill this many samples.
BATCH_SAMPLES = 1 << 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="*", metavar="FILE", help="one for all antennas, or one for each")
    add(
        "-o",
        "--output",
        required=True,
        metavar="DIR",
        help=f"the folder of the results, or {PIPE} to pipe only the raw stream",
    )
    add_overwrite(parser)
    add("--raw", type=str.lower, choices=PARTS, help="also write a raw stream of this format")
    add(
        "--silence",
        type=whole(0, 1 << 22),
        default=SILENCE,
        metavar="N",
        help="samples after each burst (default: %(default)s)",
    )
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--quiet", action="store_true", help="show no progress")
    inputs.add_arguments(parser)

    add = parser.add_argument_group("packets").add_argument
    add(
        "--max-length",
        type=whole(1),
        default=MAX_LENGTH,
        metavar="N",
        help="what stays on for more samples is interference (default: %(default)s)",
    )
    add(
        "--max-gap",
        type=whole(0),
        default=MAX_GAP,
        metavar="N",
        help="the longest pause inside a packet (default: %(default)s)",
    )
    inputs.add_alignment(add, str(WINDOW // 4))


def run(arguments: argparse.Namespace) -> None:
    is_piped = arguments.output == PIPE
    if is_piped and not arguments.raw:
        raise ValueError(f"-o {PIPE} writes a raw stream: give --raw {'|'.join(PARTS)}")
    if is_piped and sys.stdout.isatty():
        raise ValueError(f"-o {PIPE} writes samples: pipe them into a decoder, or name a folder")
    with inputs.opened(arguments) as capture:
        separator = _separator(capture, arguments)
        with (_pipe if is_piped else _recording)(capture, arguments) as write:
            inputs.verify(capture, arguments)
            with progress(capture.length, "Separating", "S", arguments.quiet) as bar:
                tally = interruptibly(_work, capture, separator, arguments, write, bar.update)
    for note in capture.notes:
        tell(f"note: {note}")
    names = [] if is_piped else ["sigmf-meta", *filter(None, [arguments.raw])]
    summary = tally.summary(
        [Path(arguments.output, f"{burst_writers.NAME}.{end}") for end in names]
    )
    text = json.dumps(summary, indent=2) if arguments.json else tally.as_text(summary)
    print(text, file=sys.stderr if is_piped else sys.stdout)


def _separator(capture: Capture, arguments: argparse.Namespace) -> BurstSeparator:
    try:
        return BurstSeparator(capture.num_antennas, arguments.max_length, arguments.max_gap)
    except ValueError as error:
        raise ValueError(str(error).replace("max_", "--max-")) from None


Write = Callable[[Sequence[Burst]], object]


@contextmanager
def _pipe(_: Capture, arguments: argparse.Namespace) -> Iterator[Write]:
    def write(bursts: Sequence[Burst]) -> None:
        sys.stdout.buffer.write(burst_writers.raw_bytes(bursts, arguments.silence, arguments.raw))
        sys.stdout.buffer.flush()

    yield write


@contextmanager
def _recording(capture: Capture, arguments: argparse.Namespace) -> Iterator[Write]:
    folder = Path(arguments.output)
    with staged(folder, burst_writers.is_own, arguments.overwrite, capture.paths) as staging:
        recording = burst_writers.BurstRecording(staging, capture, arguments.silence, arguments.raw)
        yield recording.write
        recording.finish()


def _work(
    capture: Capture,
    separator: BurstSeparator,
    arguments: argparse.Namespace,
    write: Write,
    advance: Callable[[int], object],
) -> Tally:
    alignment, tally = aligned(capture, inputs.max_delay(arguments)), Tally(capture)
    batch, size = [], 0
    for burst in bursts_of(capture, alignment, separator, advance):
        tally.add(burst)
        batch.append(burst)
        size += len(burst.samples) + arguments.silence
        if size >= BATCH_SAMPLES:
            write(batch)
            batch, size = [], 0
    if batch:
        write(batch)
    tally.add_alignment(alignment)
    return tally
