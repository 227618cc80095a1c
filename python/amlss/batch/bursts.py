"""Finds the bursts of a capture of any size."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import Any

import numpy as np

from ..bursts import Burst, BurstSeparator
from ..recordings import Capture, RecordingError
from . import streams
from .holes import Holes
from .packet_delays import PacketAlignment
from .separation import CHUNK_SAMPLES


def aligned(capture: Capture, max_delay: int | None) -> PacketAlignment:
    if capture.real:
        raise RecordingError(
            f"{capture.names[0]}: its samples are real, and packets are found in complex ones: "
            "give --iq if its channels are pairs of I and Q"
        )
    return PacketAlignment(capture, max_delay)


def bursts_of(
    capture: Capture,
    alignment: PacketAlignment,
    separator: BurstSeparator,
    advance: Callable[[int], Any],
) -> Iterator[Burst]:
    """In order of their starts, which count the capture's samples."""
    waiting: list[Burst] = []

    def settled() -> Iterator[Burst]:
        waiting.sort(key=attrgetter("start"))
        bound = separator.settled
        count = sum(burst.start < bound for burst in waiting)
        for burst in waiting[:count]:
            yield burst._replace(start=next(holes.places(burst.start, 1))[0])
        del waiting[:count]

    with tempfile.TemporaryFile() as spool, ThreadPoolExecutor(1) as reader:
        holes, has_signal = Holes(capture, spool), False
        chunks = alignment.chunks(CHUNK_SAMPLES // capture.num_antennas)
        whole = holes.cut(chunks, lambda: alignment.delays)
        for x in streams.cut_at(
            streams.ahead(whole, reader), holes.restarts, lambda: waiting.extend(separator.reset())
        ):
            has_signal = has_signal or bool(np.any(np.isfinite(x) & (x != 0)))
            waiting.extend(separator.process(x))
            yield from settled()
            advance(x.shape[1])
        waiting.extend(separator.finish())
        yield from settled()
    if not has_signal:
        raise RecordingError(f"{capture.names[0]}: every sample is zero or NaN: check the recorder")
