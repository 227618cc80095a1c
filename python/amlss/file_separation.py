"""Separates a capture of any size into one SigMF recording for each source."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from . import streams
from .arrays import Event, Separator, separate
from .file_alignment import choose_aligner, like
from .methods import find_method
from .record_ends import RecordEnds
from .recordings import Capture, RecordingError
from .recordings.sigmf_writer import SigmfWriter
from .recordings.staging import Staging

# Samples of all antennas together. Up to this, a few copies of a capture fit easily in memory.
WHOLE_SAMPLES = 1 << 22
# Samples of all antennas together: a chunk stays in the cache, and Python's share is small.
CHUNK_SAMPLES = 1 << 18
# Long enough to find a weak source before its first sample is put out.
LOOKAHEAD = 4096
# The methods that cannot look ahead first count the sources in this many samples, and learn.
LEAD_IN = 1 << 16
# Bursts beyond this many share one last annotation, which bounds the memory.
MAX_SPANS = 2000
NO_SINR_DB = -100
# These baselines have no streaming form.
WHOLE_ONLY = ("overcomplete", "focuss")


@dataclass(frozen=True)
class Settings:
    method: str = "amlss"
    num_sources: int | None = None  # None counts them
    max_delay: int = 1024  # 0 leaves the antennas as they are
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Source:
    recording: SigmfWriter
    mixing: np.ndarray  # the last estimate of its column
    spans: list[tuple[int, int]] = field(default_factory=list)  # when it is on the air
    active_samples: int = 0
    estimates: int = 0
    locked_estimates: int = 0
    sinr_sum_db: float = 0

    @property
    def sinr_db(self) -> float | None:
        """The mean of the estimates."""
        return self.sinr_sum_db / self.estimates if self.estimates else None

    @property
    def locked(self) -> bool:
        return 2 * self.locked_estimates > self.estimates


class Separation:
    """Gathers each port's samples, events and quality."""

    def __init__(self, capture: Capture, staging: Staging) -> None:
        self._capture, self._staging = capture, staging
        self._by_port: dict[int, Source] = {}
        self._written = 0
        self.model_fit = 0.0
        self.bad_antennas: list[int] = []
        self.delays: list[float] = []
        self.ends = RecordEnds()

    @property
    def sources(self) -> list[Source]:
        return list(self._by_port.values())

    def add_events(self, events: Iterable[Event], lag: int = 0) -> None:
        end = self._capture.length
        for event in events:
            position = self.ends.in_record(event.position - lag, end)
            source = self._by_port.get(event.port)
            if event.appeared and position < end:
                source = source or self._new_source(event.port)
                start = source.spans.pop()[0] if len(source.spans) == MAX_SPANS else position
                source.spans.append((start, end))
                source.active_samples += end - position
            elif source and source.spans and source.spans[-1][1] == end:
                start = source.spans.pop()[0]
                source.spans += [(start, position)] * (position > start)
                source.active_samples -= end - position

    def add_estimates(self, estimates: Any, ports: Iterable[int]) -> None:
        """`estimates` is a status or a result; `ports` are those that it speaks for."""
        sinr_db, locked, mixing = estimates.sinr_db, estimates.locked, estimates.mixing
        for port in ports:
            if port in self._by_port and sinr_db[port] > NO_SINR_DB:
                source = self._by_port[port]
                source.estimates += 1
                source.locked_estimates += bool(locked[port])
                source.sinr_sum_db += float(sinr_db[port])
                source.mixing = mixing[:, port]
                self.model_fit, self.bad_antennas = estimates.model_fit, estimates.bad_antennas

    def add_samples(self, y: np.ndarray) -> None:
        for port, source in self._by_port.items():
            source.recording.write(self._written, y[port])
        self._written += y.shape[1]

    def finish(self, method: str) -> None:
        capture = self._capture
        for source in self.sources:
            description = f"One of {len(self.sources)} sources, separated blindly by {method}"
            source.recording.finish(
                capture.length, capture.sample_rate, capture.segments, description, source.spans
            )

    def _new_source(self, port: int) -> Source:
        recording = SigmfWriter(self._staging, f"source_{len(self._by_port)}")
        self._by_port[port] = Source(recording, np.zeros(self._capture.num_antennas))
        return self._by_port[port]


def separate_capture(
    capture: Capture, settings: Settings, staging: Staging, advance: Callable[[int], Any]
) -> Separation:
    """`advance` is told of each number of samples done."""
    if find_method(settings.method).linear and (settings.num_sources or 0) > capture.num_antennas:
        raise ValueError(
            f"{settings.method} finds at most one source for each of the {capture.num_antennas} "
            "antennas: for more, give --method joint (one symbol clock), constant_envelope (FM, "
            "FSK), spectral (speech, partial overlap) or nonsparse"
        )
    separation = Separation(capture, staging)
    longest_whole = WHOLE_SAMPLES // max(capture.num_antennas, settings.num_sources or 0)
    is_small, cannot_stream = capture.length <= longest_whole, settings.method in WHOLE_ONLY
    if cannot_stream and not is_small:
        raise ValueError(
            f"the baseline {settings.method} cannot stream: give --samples {longest_whole} or "
            "less, or --method nonsparse"
        )
    if cannot_stream or (is_small and len(capture.segments) == 1):
        _separate_whole(capture, settings, separation)
        advance(capture.length)
    else:
        _separate_stream(capture, settings, separation, advance)
    if not separation.sources and not any(map(_has_signal, _chunks(capture))):
        raise RecordingError(f"{capture.names[0]}: every sample is zero or NaN: check the recorder")
    separation.finish(settings.method)
    return separation


def _has_signal(x: np.ndarray) -> bool:
    return bool(np.any(np.isfinite(x) & (x != 0)))


def _chunks(capture: Capture) -> streams.Chunks:
    size = CHUNK_SAMPLES // capture.num_antennas
    return (capture.read(start, size) for start in range(0, capture.length, size))


def _aligned_chunks(capture: Capture, settings: Settings, separation: Separation) -> streams.Chunks:
    aligner = choose_aligner(
        capture.read(0, WHOLE_SAMPLES // capture.num_antennas), settings.max_delay
    )
    if aligner is None:
        yield from _chunks(capture)
        return
    lag = aligner.latency()
    aligned = streams.in_step(lambda x: like(x, aligner.process(x)), _chunks(capture), lag, lag)
    yield from separation.ends.trim(aligned, capture.length, aligner)
    separation.delays = aligner.delays()


def _separate_whole(capture: Capture, settings: Settings, separation: Separation) -> None:
    x = np.hstack(list(_aligned_chunks(capture, settings, separation)))
    result = separate(x, settings.num_sources, settings.method, **settings.options)
    separation.add_events(result.events)
    separation.add_estimates(result, range(len(result.sources)))
    for y in separation.ends.restore(iter([result.sources])):
        separation.add_samples(y)


def _separate_stream(
    capture: Capture, settings: Settings, separation: Separation, advance: Callable[[int], Any]
) -> None:
    looks_ahead = "lookahead" in find_method(settings.method).options
    options = settings.options | ({"lookahead": LOOKAHEAD} if looks_ahead else {})
    _, chunks = streams.peek(_aligned_chunks(capture, settings, separation), 1)  # finds the start
    start = separation.ends.start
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
        separation.add_events(separator.events, lag)
        status = separator.status()
        ports = {*np.flatnonzero(status.active), *(event.port for event in separator.events)}
        if x[:, :1].any():  # not the zeros that flush it
            separation.add_estimates(status, ports)
        return y

    with ThreadPoolExecutor(1) as reader:
        chunks = streams.cut_at(streams.ahead(chunks, reader), retunes, separator.reacquire)
        outputs = streams.in_step(process, chain(lead_in, chunks), lag, separator.latency)
        for y in separation.ends.restore(outputs):
            separation.add_samples(y)
            advance(y.shape[1])
