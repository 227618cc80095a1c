"""What is known of one transmitter."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..recordings.sigmf_writer import SigmfWriter

# Bursts beyond this many share one last annotation, which bounds the memory.
MAX_SPANS = 2000
LOCKED = "locked"
# These describe a moment, and not the transmitter.
PASSING_STATES = ("acquiring", "quiet")


@dataclass
class Quality:
    """The estimates that were made of a transmitter."""

    mixing: np.ndarray  # the last estimate of its column
    band: tuple[float, float] | None = None  # the last centre and width, in cycles per sample
    states: Counter[str] = field(default_factory=Counter)
    _sinr_sum_db: float = 0
    _band_sinr_sum_db: float = 0

    def add(self, estimates: Any, port: int, retuned_by: float = 0) -> None:
        """`estimates` is a status or a result. Passing states count only if there is no other."""
        state = estimates.state[port]
        if self.is_settled and state in PASSING_STATES:
            return
        if not self.is_settled and state not in PASSING_STATES:
            self.states.clear()
            self._sinr_sum_db = self._band_sinr_sum_db = 0
        self.states[state] += 1
        self._sinr_sum_db += float(estimates.sinr_db[port])
        self._band_sinr_sum_db += float(estimates.band_sinr_db[port])
        self.mixing = estimates.mixing[:, port]
        centre, width = estimates.bands[port].tolist()
        self.band = round(centre + retuned_by, 6), round(width, 6)

    @property
    def is_settled(self) -> bool:
        return any(state not in PASSING_STATES for state in self.states)

    @property
    def state(self) -> str:
        """Locked if it mostly was, or else the commonest reason why not."""
        if 2 * self.states[LOCKED] > self.states.total():
            return LOCKED
        reasons = (state for state, _ in self.states.most_common() if state != LOCKED)
        return next(reasons, PASSING_STATES[0])

    @property
    def sinr_db(self) -> float | None:
        return self._mean(self._sinr_sum_db)

    @property
    def band_sinr_db(self) -> float | None:
        return self._mean(self._band_sinr_sum_db)

    def _mean(self, total: float) -> float | None:
        """Rounded here, so that every display agrees."""
        return round(total / self.states.total(), 2) if self.states else None


@dataclass
class Source:
    recording: SigmfWriter
    quality: Quality
    spans: list[tuple[int, int]] = field(default_factory=list)  # when it is on the air
    active_samples: int = 0
    doubt: str | None = None  # what speaks against it, beyond the separator's knowledge
    decimation: int = 1  # of its recording
    shifts: list[float] = field(default_factory=list)  # what is at its 0 Hz, by segment

    @property
    def state(self) -> str:
        return self.doubt or self.quality.state

    def add_span(self, start: int, stop: int) -> None:
        """They come in the order of their starts."""
        last_stop = self.spans[-1][1] if self.spans else -1
        self.active_samples += max(stop - max(start, last_stop), 0)
        if start <= last_stop or len(self.spans) == MAX_SPANS:
            start = self.spans.pop()[0]
        self.spans.append((start, max(stop, last_stop)))

    def is_on_the_air(self, position: int) -> bool:
        after = bisect_right(self.spans, position, key=lambda span: span[0])
        return after > 0 and position < self.spans[after - 1][1]

    def excerpt(self, most: int) -> tuple[int, int]:
        """The start and count of the middle of its longest span, in its recording."""
        longest = max(self.spans, key=lambda span: span[1] - span[0])
        start, stop = longest[0] // self.decimation, -(-longest[1] // self.decimation)
        count = min(stop - start, most)
        return (start + stop - count) // 2, count
