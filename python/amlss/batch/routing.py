"""From ports, which pass from one transmitter to another, to transmitters."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Event


class Burst(NamedTuple):
    """What one transmitter sent in one chunk, without a break."""

    start: int
    port: int
    transmitter: int
    samples: np.ndarray


class Router:
    """A port's samples are a transmitter's from where it appears there until it leaves."""

    def __init__(self) -> None:
        self._coming: deque[Event] = deque()
        self._holders: dict[int, int] = {}  # each port's transmitter
        self._position = 0

    def expect(self, events: Iterable[Event], lag: int = 0) -> None:
        """Takes events before their samples, which are `lag` samples earlier than they say."""
        for event in sorted(events, key=lambda event: event.position):
            self._coming.append(event._replace(position=event.position - lag))

    def route(self, y: np.ndarray) -> list[Burst]:
        """The next (ports, samples) as bursts, in the order of their starts."""
        first, end = self._position, self._position + y.shape[1]
        since, bursts = dict.fromkeys(self._holders, first), []

        def close(port: int, stop: int) -> None:
            if port in self._holders and since[port] < stop:
                samples = y[port, since[port] - first : stop - first]
                bursts.append(Burst(since[port], port, self._holders[port], samples))
            since[port] = stop

        while self._coming and self._coming[0].position < end:
            event = self._coming.popleft()
            close(event.port, max(event.position, first))
            if event.appeared:
                self._holders[event.port] = event.source
            elif self._holders.get(event.port) == event.source:
                del self._holders[event.port]
        for port in self._holders:
            close(port, end)
        self._position = end
        return sorted(bursts, key=lambda burst: (burst.start, burst.port))
