"""Separates a capture of any size into one SigMF recording for each source."""

import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from .. import choice
from ..arrays import Separator, separate
from ..methods import find_method, is_pulse_shaped, most_sources
from ..recordings import Capture, RecordingError
from ..recordings.staging import Staging
from ..recordings.timeline import MIN_SAMPLES
from . import streams
from .alignment import Alignment
from .band import Band
from .findings import Findings
from .holes import Holes

# Samples of all antennas together. Up to this, a few copies of a capture fit easily in memory.
WHOLE_SAMPLES = 1 << 22
# Samples of all antennas together: a chunk stays in the cache, and Python's share is small.
CHUNK_SAMPLES = 1 << 18
# Samples, or symbols where their rate is known. A weak source is then found before it is put out.
LOOKAHEAD = 4096
# The methods that cannot look ahead first count the sources in this many samples, and learn.
LEAD_IN = 1 << 16
# Enough of a burst to estimate its SINR to a tenth of a decibel.
REPLAY_SAMPLES = 1 << 14
# A result's estimates are those of its end, so outputs are matched on this many samples there.
MATCH_SAMPLES = 1024
# Two outputs that share more than this of their power hold the same transmitter.
SAME_SOURCE = 0.5


@dataclass(frozen=True)
class Settings:
    method: str
    num_sources: int | None  # None counts them
    max_delay: int | None  # None searches as far as it takes, and 0 leaves the antennas as they are
    options: dict[str, Any]
    trace: bool = False


def separate_capture(
    capture: Capture, settings: Settings, staging: Staging, advance: Callable[[int], Any]
) -> Findings:
    """`advance` is told of each number of samples done."""
    alignment = Alignment(capture, settings.max_delay, WHOLE_SAMPLES // capture.num_antennas)
    if settings.method == "auto":
        name, options = choice.choose(_trials(capture, alignment), separate)
        settings = replace(settings, method=name, options=options)
    method, is_band = find_method(settings.method), settings.method == "wideband"
    if method.linear and not is_band and (settings.num_sources or 0) > capture.num_antennas:
        raise ValueError(
            f"{settings.method} finds at most one source for each of the {capture.num_antennas} "
            "antennas: for more, give --method joint (PSK), constant_envelope (FM, "
            "FSK), spectral (speech, partial overlap), wideband (several channels) or nonsparse"
        )
    if is_band and alignment.is_guess:
        alignment.give_up()
    longest_whole = WHOLE_SAMPLES // max(capture.num_antennas, settings.num_sources or 0)
    is_small = capture.length <= longest_whole
    if not method.streams and not is_small:
        raise ValueError(
            f"the baseline {settings.method} cannot stream: give --samples {longest_whole} or "
            "less, or --method nonsparse"
        )
    size = CHUNK_SAMPLES // capture.num_antennas
    with tempfile.TemporaryFile(dir=staging.hidden) as spool:
        holes = Holes(capture, spool)
        found = Findings(capture, staging, holes)
        found.choice = choice.Choice(settings.method, settings.options)
        chunks = (holes.blank if is_band else holes.cut)(alignment.chunks(size), alignment.delays)
        if is_band:
            with (
                tempfile.TemporaryFile(dir=staging.hidden) as spectra,
                ThreadPoolExecutor(1) as reader,
            ):
                band = Band(capture, settings.num_sources, found, spectra)
                band.analyse(streams.ahead(chunks, reader), advance)
                band.write()
        elif not method.streams or (is_small and not any(s.restarts for s in capture.segments)):
            _separate_whole(chunks, settings, found)
            advance(capture.length)
        else:
            _separate_stream(chunks, holes.restarts, settings, found, advance)
        found.fill_holes()
    if not found.sources and not _has_signal(capture, size):
        raise RecordingError(f"{capture.names[0]}: every sample is zero or NaN: check the recorder")
    if settings.method == "amlss":  # the other methods' ports never change hands
        _measure_again(found, alignment, settings)
    found.finish(alignment)
    return found


def _trials(capture: Capture, alignment: Alignment) -> streams.Chunks:
    """From the samples that every antenna has."""
    delays = np.rint(alignment.delays()).astype(int)
    first, length = int(-delays.min()), capture.length - int(np.ptp(delays))
    for start in choice.trial_starts(length) if length > 0 else ():
        read = capture.read if alignment.is_guess else alignment.excerpt
        yield read(first + start, min(length, choice.TRIAL_SAMPLES))


def _has_signal(capture: Capture, size: int) -> bool:
    chunks = (capture.read(start, size) for start in range(0, capture.length, size))
    return any(np.any(np.isfinite(x) & (x != 0)) for x in chunks)


def _separate_whole(chunks: streams.Chunks, settings: Settings, found: Findings) -> None:
    x = np.hstack(list(chunks))
    result = separate(
        x, settings.num_sources, settings.method, trace=settings.trace, **settings.options
    )
    found.decisions += result.trace
    found.add_events(result.events)
    found.add_estimates(result, range(len(result.sources)))
    found.add_samples(result.sources)


def _separate_stream(
    chunks: streams.Chunks,
    restarts: deque[int],
    settings: Settings,
    found: Findings,
    advance: Callable[[int], Any],
) -> None:
    looks_ahead = "lookahead" in find_method(settings.method).options
    if settings.method == "joint":
        looks_ahead = is_pulse_shaped(settings.method, settings.options)
    lookahead = int(LOOKAHEAD * settings.options.get("samples_per_symbol", 1))
    options = settings.options | ({"lookahead": lookahead} if looks_ahead else {})
    head, chunks = streams.peek(chunks, 0 if looks_ahead else LEAD_IN)
    count, lead_in = settings.num_sources, []
    if not looks_ahead:
        head = head[:, : max(restarts[0], MIN_SAMPLES)] if restarts else head
        count = count or len(separate(head).sources)
        # Backwards, so that it ends with the channel as it is at the first sample.
        lead_in = [head[:, ::-1]]
    separator = Separator(
        len(head),
        count or most_sources(settings.method, len(head), options),
        method=settings.method,
        trace=settings.trace,
        **options,
    )
    separator.process(head[:, :0])  # real or complex, on which the latency may depend
    lag = separator.latency + sum(x.shape[1] for x in lead_in)

    def process(x: np.ndarray) -> np.ndarray:
        y = separator.process(x)
        found.add_events(separator.events, lag)
        found.decisions += separator.trace
        status = separator.status()
        ports = {*np.flatnonzero(status.active), *(event.port for event in separator.events)}
        if x[:, :1].any():  # not the zeros that flush it
            found.add_estimates(status, ports)
        return y

    with ThreadPoolExecutor(1) as reader:
        chunks = streams.cut_at(streams.ahead(chunks, reader), restarts, separator.reacquire)
        for y in streams.in_step(process, chain(lead_in, chunks), lag, separator.latency):
            found.add_samples(y)
            advance(y.shape[1])


def _measure_again(found: Findings, alignment: Alignment, settings: Settings) -> None:
    """A status speaks only of those who hold the ports, so the others' best bursts are replayed."""
    for source in found.sources:
        start, count = source.excerpt(REPLAY_SAMPLES)
        if source.quality.is_settled or count < MIN_SAMPLES:
            continue
        result = separate(
            alignment.excerpt(start, count), None, settings.method, **settings.options
        )
        rows = result.sources[:, -MATCH_SAMPLES:].astype(complex)
        own = source.recording.read(start, count)[-MATCH_SAMPLES:]
        powers = np.sum(abs(rows) ** 2, axis=1) * np.sum(abs(own.astype(complex)) ** 2)
        likeness = abs(rows @ own.conj()) ** 2 / np.where(powers > 0, powers, 1)
        if likeness.max(initial=0) > SAME_SOURCE:
            source.quality.add(result, int(likeness.argmax()))
