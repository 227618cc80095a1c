"""An experiment's form: random trials at each SNR, and the curves that they give."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

#: For each method, one value for each of the study's measures.
Scores = dict[str, tuple[float, ...]]
#: For each label, (signals, samples).
Waveforms = dict[str, np.ndarray]


@dataclass(frozen=True)
class Measure:
    name: str
    logarithmic: bool = False


@dataclass(frozen=True)
class Study:
    title: str
    snrs_db: Sequence[float]
    runs: int
    measures: Sequence[Measure]
    trial: Callable[[np.random.Generator, float], Scores]
    #: What the trials keep to be drawn beside the curves.
    waveforms: Waveforms = field(default_factory=dict)

    def run(self, seed: int, advance: Callable[[], Any]) -> dict[str, np.ndarray]:
        """Each method's mean over the runs, of shape (measures, SNRs)."""
        means: dict[str, np.ndarray] = defaultdict(
            lambda: np.zeros((len(self.measures), len(self.snrs_db)))
        )
        for run in range(self.runs):
            for column, snr_db in enumerate(self.snrs_db):
                # A run keeps its scene at every SNR, so that the curves show the SNR alone.
                scores = self.trial(np.random.default_rng([seed, run]), snr_db)
                for method, values in scores.items():
                    means[method][:, column] += np.array(values) / self.runs
                advance()
        return dict(means)
