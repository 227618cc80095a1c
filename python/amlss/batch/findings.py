"""What a separation finds, gathered piece by piece."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Event
from ..choice import PLAIN
from ..recordings import Capture
from ..recordings.capture import Gap
from ..recordings.sigmf_writer import SigmfWriter
from ..recordings.staging import Staging
from ..trace import Decision
from .alignment import Alignment
from .holes import Holes
from .routing import Router
from .sources import Quality, Source

# How every release has begun the description, by which --overwrite knows a result.
DESCRIPTION = "One of "
NOT_ALIGNED = "not aligned"
# A source with this share of its power on antennas out of step may be another's copy.
COPY_SHARE = 0.9


class Findings:
    """Gathers each transmitter's samples and quality, whichever ports it comes on."""

    def __init__(self, capture: Capture, staging: Staging, holes: Holes) -> None:
        self._capture, self._staging, self._holes = capture, staging, holes
        self._router = Router()
        self._sources: dict[int, Source] = {}
        self.qualities: dict[int, Quality] = defaultdict(
            lambda: Quality(np.zeros(capture.num_antennas))
        )
        self.choice = PLAIN
        self.model_fit = 0.0
        self.bad_antennas: list[int] = []
        self.decisions: list[Decision] = []
        self.delays: list[float] = []
        self.unaligned_antennas: list[int] = []

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    def source(self, transmitter: int) -> Source:
        if transmitter not in self._sources:
            recording = SigmfWriter(self._staging, f"source_{len(self._sources)}")
            self._sources[transmitter] = Source(recording, self.qualities[transmitter])
        return self._sources[transmitter]

    def active_share(self, source: Source) -> float:
        return source.active_samples / self._holes.num_whole

    def add_events(self, events: Iterable[Event], lag: int = 0) -> None:
        self._router.expect(events, lag)

    def add_estimates(self, estimates: Any, ports: Iterable[int], retuned_by: float = 0) -> None:
        """`estimates` is a status or a result; `ports` are those that it speaks for."""
        transmitters = estimates.source_ids.tolist()
        for port in ports:
            if transmitters[port] >= 0:
                self.qualities[transmitters[port]].add(estimates, port, retuned_by)
                self.model_fit = round(estimates.model_fit, 3)
                self.bad_antennas = estimates.bad_antennas

    def add_samples(self, y: np.ndarray) -> None:
        """The ports' next outputs, after their events."""
        for start, _, transmitter, samples in self._router.route(y):
            source = self.source(transmitter)
            source.add_span(start, start + len(samples))
            for place, span in self._holes.places(start, len(samples)):
                source.recording.write(place, samples[span])

    def fill_holes(self) -> None:
        """After the last samples. From here on, spans and decisions count as the record does."""
        in_record = self._holes.in_record
        for source in self.sources:
            source.spans = [(in_record(start), in_record(stop)) for start, stop in source.spans]
        self.decisions = [
            step._replace(position=in_record(min(step.position, self._holes.num_whole)))
            for step in self.decisions
        ]
        for patch in self._holes.patches():
            places = list(self._holes.places(patch.beside_start, patch.beside.shape[1]))
            for source in self.sources:
                if source.is_on_the_air(patch.start):
                    beside = [source.recording.read(at, s.stop - s.start) for at, s in places]
                    source.recording.write(patch.start, patch.continued(np.hstack(beside)))

    def finish(self, alignment: Alignment) -> None:
        """Writes the metadata."""
        capture = self._capture
        self.delays = alignment.delays().tolist() if alignment.is_applied else []
        if self.sources:
            # Narrow signals show no delay, so in a band only a copy on one antenna shows a failure.
            in_step = alignment.in_step()
            self._doubt_copies(in_step & (in_step.all() or self.choice.method != "wideband"))
        gaps = []
        for gap in capture.gaps:
            late = round(alignment.delays()[gap.antennas[0]])
            start, stop = max(gap.start - late, 0), min(gap.stop - late, capture.length)
            gaps += [replace(gap, start=start, stop=stop)] * (start < stop)
        description = f"{DESCRIPTION}{len(self.sources)} sources, separated blindly by "
        description += self.choice.method
        for source in self.sources:
            self._describe(source, description, gaps)

    def _describe(self, source: Source, description: str, gaps: list[Gap]) -> None:
        capture, step = self._capture, source.decimation
        rate, segments = capture.sample_rate, capture.segments
        if step > 1:
            description += f", from {source.shifts[0]:.9g} cycles a sample, decimated by {step}"
            moved = (
                replace(
                    segment,
                    start=segment.start // step,
                    left_out=segment.left_out // step,
                    frequency=segment.frequency + shift * rate
                    if segment.frequency and rate
                    else None,
                )
                for segment, shift in zip(segments, source.shifts, strict=True)
            )
            segments = list({segment.start: segment for segment in moved}.values())
        source.recording.finish(
            -(-capture.length // step),
            rate and rate / step,
            segments,
            description,
            [(start // step, -(-stop // step)) for start, stop in source.spans],
            [replace(gap, start=gap.start // step, stop=-(-gap.stop // step)) for gap in gaps],
        )

    def _doubt_copies(self, in_step: np.ndarray) -> None:
        """Antennas out of step each hear their own copy of a transmitter, which separates well."""
        astray = [s for s in self.sources if _is_astray(s.quality.mixing, in_step)]
        for source in astray if len(self.sources) > 1 else []:
            source.doubt = NOT_ALIGNED
        # Or else they do share the sources, which are too narrow to show a delay.
        if astray or in_step.any():
            self.unaligned_antennas = np.flatnonzero(~in_step).tolist()


def _is_astray(mixing: np.ndarray, in_step: np.ndarray) -> bool:
    power = abs(mixing.astype(complex)) ** 2
    return (power[~in_step].sum() if in_step.any() else power.max()) > COPY_SHARE * power.sum()
