"""The two experiments of Choi, Cichocki, Zhang and Amari."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import metrics
from ..arrays import Separator
from ..direction.geometry import Geometry, linear_array
from ..modulation import CONSTELLATIONS
from .curves import Errors, Measure
from .study import Scores, Study

# The paper gives no lengths. These are thirty time constants of each learning rate.
BINARY_RATE, BINARY_SAMPLES = 0.001, 30_000
ARRAY_RATE, ARRAY_SAMPLES = 0.01, 3000
# The last part of a run is scored.
SCORED_SHARE = 1 / 3


def binary() -> Study:
    return Study(
        "Two binary sources on three sensors, Gaussian mixing",
        range(0, 31, 5),
        runs=100,
        measures=[Measure("Bit error rate", logarithmic=True)],
        trial=_binary_trial,
    )


def array() -> Study:
    return Study(
        "QPSK from 0 and 20 degrees on four antennas",
        range(0, 21, 5),
        runs=100,
        measures=[Measure("Performance index", logarithmic=True), Measure("Worst SINR (dB)")],
        trial=_array_trial,
    )


def _binary_trial(rng: np.random.Generator, snr_db: float) -> Scores:
    bits = CONSTELLATIONS["bpsk"].real
    mixing, sent = rng.normal(size=(3, 2)), rng.choice(bits, (2, BINARY_SAMPLES))
    scored = np.s_[:, -int(SCORED_SHARE * BINARY_SAMPLES) :]
    return {
        name: (Errors.in_bits(metrics.score(sent[scored], y[scored], bits, max_delay=0)),)
        for name, y, _ in _separations(rng, mixing, sent, snr_db, BINARY_RATE)
    }


def _array_trial(rng: np.random.Generator, snr_db: float) -> Scores:
    mixing = Geometry(linear_array(4)).steering([0, 20])
    sent = rng.choice(CONSTELLATIONS["qpsk"], (2, ARRAY_SAMPLES))
    scored = np.s_[:, -int(SCORED_SHARE * ARRAY_SAMPLES) :]
    return {
        name: (
            metrics.performance_index(demixing, mixing),
            metrics.sinr_db(sent[scored], y[scored], max_delay=0).min(),
        )
        for name, y, demixing in _separations(rng, mixing, sent, snr_db, ARRAY_RATE)
    }


def _separations(
    rng: np.random.Generator, mixing: np.ndarray, sent: np.ndarray, snr_db: float, rate: float
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each method's name, its streamed outputs and its last weights."""

    def gaussian(*shape: int) -> np.ndarray:
        parts = rng.normal(size=(2, *shape))
        return (parts[0] + 1j * parts[1]) / np.sqrt(2) if np.iscomplexobj(mixing) else parts[0]

    m, n = mixing.shape
    x = mixing @ sent + 10 ** (-snr_db / 20) * gaussian(m, sent.shape[1])
    start = {"learning_rate": rate, "initial_mixing": gaussian(m, n).tolist()}
    own_start = start | {"initial_mixing": np.linalg.pinv(gaussian(n, m)).tolist()}
    settings: dict[str, dict[str, Any]] = {
        "AMLSS as printed (36)": {"method": "amlss_sample", "track_subspace": False, **start},
        "Rule (7), same start": {"method": "natural_gradient", **start},
        "Rule (7), random W": {"method": "natural_gradient", **own_start},
        "EASI (10), same start": {"method": "easi", **start},
        "AMLSS with its residual term": {"method": "amlss_sample", **start},
        "Default separator": {},
    }
    for name, options in settings.items():
        separator = Separator(m, n, **options)
        yield name, separator.process(x), separator.demixing()
    oracle = metrics.oracle(mixing, snr_db)
    yield "Oracle", oracle @ x, oracle
