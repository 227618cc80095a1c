"""What a separation finds, gathered piece by piece."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Event
from ..recordings import Capture
from ..recordings.sigmf_writer import SigmfWriter
from ..recordings.staging import Staging
from .record_ends import RecordEnds

# Bursts beyond this many share one last annotation, which bounds the memory.
MAX_SPANS = 2000
# What a status holds for a port without a source.
NO_SINR_DB = -100
# How every release has begun the description, by which --overwrite knows a result.
DESCRIPTION = "One of "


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
        """The mean of the estimates, rounded here so that every display agrees."""
        return round(self.sinr_sum_db / self.estimates, 2) if self.estimates else None

    @property
    def locked(self) -> bool:
        return 2 * self.locked_estimates > self.estimates


class Findings:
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
                self.model_fit = round(estimates.model_fit, 3)
                self.bad_antennas = estimates.bad_antennas

    def add_samples(self, y: np.ndarray) -> None:
        for port, source in self._by_port.items():
            source.recording.write(self._written, y[port])
        self._written += y.shape[1]

    def finish(self, method: str) -> None:
        capture = self._capture
        for source in self.sources:
            description = f"{DESCRIPTION}{len(self.sources)} sources, separated blindly by {method}"
            source.recording.finish(
                capture.length, capture.sample_rate, capture.segments, description, source.spans
            )

    def _new_source(self, port: int) -> Source:
        recording = SigmfWriter(self._staging, f"source_{len(self._by_port)}")
        self._by_port[port] = Source(recording, np.zeros(self._capture.num_antennas))
        return self._by_port[port]
