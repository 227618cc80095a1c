"""The Monte Carlo loop: random trials at each value of one setting, and the curves they give."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..interruption import result_of
from .curves import Curves, Errors, Measure, Outcome, estimate
from .workers import all_cores, calls_of

#: For each method, one outcome for each of the study's measures.
Scores = dict[str, tuple[Outcome, ...]]
#: For each label, (signals, samples).
Waveforms = dict[str, np.ndarray]

# One fade or one failure can bring all the errors wanted, so they must be spread as evenly as
# over this many runs. The rate's standard error is then under a quarter of it.
LEAST_RUNS_WITH_ERRORS = 16
# Trials handed out ahead for each worker, so that a slow one does not hold up the others.
TRIALS_AHEAD = 4


@dataclass(frozen=True)
class Study:
    title: str
    values: Sequence[float]
    runs: int  # at each value, at most
    measures: Sequence[Measure]
    trial: Callable[[np.random.Generator, float], Scores]
    axis: Measure = Measure("SNR (dB)")
    #: A value needs no more runs once every method has made this many errors.
    errors: int | None = None
    #: Draws the signals of one trial, to be shown beside the curves.
    waveforms: Callable[[np.random.Generator], Waveforms] | None = None

    def run(
        self, seed: int, advance: Callable[[int], Any] = int, workers: int | None = None
    ) -> Curves:
        """`advance` is told of each run that is made or saved. The workers change no result."""
        points = [_Point(self) for _ in self.values]
        workers = min(workers or all_cores(), self.runs * len(points))
        pending: deque[tuple[_Point, Future]] = deque()

        def collect() -> None:
            point, trial = pending.popleft()
            scores = result_of(trial)
            if not point.is_done():
                point.add(scores)
                advance(1 + point.is_done() * (self.runs - point.runs))

        with calls_of(self.trial, workers) as start:
            for point, value, run in self._trials(points):
                pending.append((point, start(generator(seed, run), value)))
                if len(pending) > TRIALS_AHEAD * workers:
                    collect()
            while pending:
                collect()
        return self._curves(points)

    def _trials(self, points: list["_Point"]) -> Iterator[tuple["_Point", float, int]]:
        for run in range(self.runs):
            wanted = [
                pair for pair in zip(points, self.values, strict=True) if not pair[0].is_done()
            ]
            if not wanted:
                return
            yield from ((point, value, run) for point, value in wanted)

    def _curves(self, points: list["_Point"]) -> Curves:
        estimates = {
            measure.name: {
                method: [
                    estimate([run[index] for run in point.outcomes[method]]) for point in points
                ]
                for method in points[0].outcomes
            }
            for index, measure in enumerate(self.measures)
        }
        runs = [point.runs for point in points]
        return Curves(self.title, self.axis, list(self.values), runs, self.measures, estimates)


def generator(seed: int, run: int) -> np.random.Generator:
    """A run keeps its scene at every value, so that the curves show that setting alone."""
    return np.random.default_rng([seed, run])


class _Point:
    """The runs at one value."""

    def __init__(self, study: Study) -> None:
        self.runs = 0
        self.outcomes: dict[str, list[tuple[Outcome, ...]]] = {}
        self._study = study
        self._errors: dict[
            str, np.ndarray
        ] = {}  # by method: the sums of errors and of their squares

    def add(self, scores: Scores) -> None:
        self.runs += 1
        for method, outcomes in scores.items():
            self.outcomes.setdefault(method, []).append(outcomes)
            wrong = sum(outcome.wrong for outcome in outcomes if isinstance(outcome, Errors))
            self._errors[method] = self._errors.get(method, 0) + np.array([wrong, wrong**2], float)

    def is_done(self) -> bool:
        if self._study.errors is None or not self.runs:
            return False
        return all(
            total >= self._study.errors and total**2 >= LEAST_RUNS_WITH_ERRORS * squares
            for total, squares in self._errors.values()
        )
