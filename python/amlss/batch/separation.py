"""Separates a capture of any size into one SigMF recording for each source."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ..arrays import Separator, like_input, separate
from ..methods import find_method
from ..recordings import Capture, RecordingError
from ..recordings.staging import Staging
from . import streams
from .alignment import choose_aligner
from .findings import Findings

# Samples of all antennas together. Up to this, a few copies of a capture fit easily in memory.
WHOLE_SAMPLES = 1 << 22
# Samples of all antennas together: a chunk stays in the cache, and Python's share is small.
CHUNK_SAMPLES = 1 << 18
# Long enough to find a weak source before its first sample is put out.
LOOKAHEAD = 4096
# The methods that cannot look ahead first count the sources in this many samples, and learn.
LEAD_IN = 1 << 16


@dataclass(frozen=True)
class Settings:
    method: str
    num_sources: int | None  # None counts them
    max_delay: int  # 0 leaves the antennas as they are
    options: dict[str, Any]


def separate_capture(
    capture: Capture, settings: Settings, staging: Staging, advance: Callable[[int], Any]
) -> Findings:
    """`advance` is told of each number of samples done."""
    method = find_method(settings.method)
    if method.linear and (settings.num_sources or 0) > capture.num_antennas:
        raise ValueError(
            f"{settings.method} finds at most one source for each of the {capture.num_antennas} "
            "antennas: for more, give --method joint (one symbol clock), constant_envelope (FM, "
            "FSK), spectral (speech, partial overlap) or nonsparse"
        )
    found = Findings(capture, staging)
    longest_whole = WHOLE_SAMPLES // max(capture.num_antennas, settings.num_sources or 0)
    is_small = capture.length <= longest_whole
    if not method.streams and not is_small:
        raise ValueError(
            f"the baseline {settings.method} cannot stream: give --samples {longest_whole} or "
            "less, or --method nonsparse"
        )
    if not method.streams or (is_small and len(capture.segments) == 1):
        _separate_whole(capture, settings, found)
        advance(capture.length)
    else:
        _separate_stream(capture, settings, found, advance)
    if not found.sources and not any(map(_has_signal, _chunks(capture))):
        raise RecordingError(f"{capture.names[0]}: every sample is zero or NaN: check the recorder")
    found.finish(settings.method)
    return found


def _has_signal(x: np.ndarray) -> bool:
    return bool(np.any(np.isfinite(x) & (x != 0)))


def _chunks(capture: Capture) -> streams.Chunks:
    size = CHUNK_SAMPLES // capture.num_antennas
    return (capture.read(start, size) for start in range(0, capture.length, size))


def _aligned_chunks(capture: Capture, settings: Settings, found: Findings) -> streams.Chunks:
    aligner = choose_aligner(
        capture.read(0, WHOLE_SAMPLES // capture.num_antennas), settings.max_delay
    )
    if aligner is None:
        yield from _chunks(capture)
        return
    lag = aligner.latency()
    aligned = streams.in_step(
        lambda x: like_input(aligner.process(x), capture.real), _chunks(capture), lag, lag
    )
    yield from found.ends.trim(aligned, capture.length, aligner)
    found.delays = aligner.delays()


def _separate_whole(capture: Capture, settings: Settings, found: Findings) -> None:
    x = np.hstack(list(_aligned_chunks(capture, settings, found)))
    result = separate(x, settings.num_sources, settings.method, **settings.options)
    found.add_events(result.events)
    found.add_estimates(result, range(len(result.sources)))
    for y in found.ends.restore(iter([result.sources])):
        found.add_samples(y)


def _separate_stream(
    capture: Capture, settings: Settings, found: Findings, advance: Callable[[int], Any]
) -> None:
    looks_ahead = "lookahead" in find_method(settings.method).options
    options = settings.options | ({"lookahead": LOOKAHEAD} if looks_ahead else {})
    _, chunks = streams.peek(_aligned_chunks(capture, settings, found), 1)  # finds the start
    start = found.ends.start
    retunes = [segment.start - start for segment in capture.segments if segment.start > start]
    count, lead_in = settings.num_sources, []
    if not looks_ahead:
        head, chunks = streams.peek(chunks, min([LEAD_IN, *retunes]))
        count = count or len(separate(head).sources)
        # Backwards, so that it ends with the channel as it is at the first sample.
        lead_in = [head[:, ::-1]]
    separator = Separator(
        capture.num_antennas, count or capture.num_antennas, method=settings.method, **options
    )
    separator.process(capture.read(0, 0))  # real or complex, on which the latency may depend
    lag = separator.latency + sum(x.shape[1] for x in lead_in)

    def process(x: np.ndarray) -> np.ndarray:
        y = separator.process(x)
        found.add_events(separator.events, lag)
        status = separator.status()
        ports = {*np.flatnonzero(status.active), *(event.port for event in separator.events)}
        if x[:, :1].any():  # not the zeros that flush it
            found.add_estimates(status, ports)
        return y

    with ThreadPoolExecutor(1) as reader:
        chunks = streams.cut_at(streams.ahead(chunks, reader), retunes, separator.reacquire)
        outputs = streams.in_step(process, chain(lead_in, chunks), lag, separator.latency)
        for y in found.ends.restore(outputs):
            found.add_samples(y)
            advance(y.shape[1])
