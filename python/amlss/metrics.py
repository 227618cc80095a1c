"""Measures of separation, for when the true sources or the true mixing are known.

Signals are (channels, samples), complex or real. Blind outputs come in any order and at any
delay, phase and scale; the measures resolve all four, by the code that `scorer_c` runs.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import amlss_python
from .amlss_python import Score
from .modulation import EXCESS_BANDWIDTH

SINR_LIMIT_DB = 150  # either way; beyond what single-precision samples can show
MAX_DELAY = 4096  # samples, either way; more than any separator's usual latency
SHORTEST_PIECE = 4  # a line would fit fewer symbols, whatever they are


class Match(NamedTuple):
    """For each source: its output and its SINR there. Without an output: -1 and -SINR_LIMIT_DB."""

    ports: np.ndarray
    sinr_db: np.ndarray


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    array = np.atleast_2d(values)
    if array.dtype.kind not in "iufc" or array.ndim != 2:
        raise ValueError(f"{name} must be a 2-D array of numbers, not {array.dtype} {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or Inf")
    return array


def _matrix(name: str, values: ArrayLike) -> np.ndarray:
    array = _numbers(name, values)
    return array.astype(np.result_type(array, float), copy=False)


def _signals(name: str, values: ArrayLike) -> np.ndarray:
    array = _numbers(name, values)
    if array.shape[1] < max(len(array), 1):
        raise ValueError(f"{name} must have the shape (channels, samples), not {array.shape}")
    return array.astype(np.result_type(array, np.float32), copy=False)


def _peaks(signals: np.ndarray) -> np.ndarray:
    """A column of powers of two. Divided by them, the rows are safe in single precision."""
    parts = np.ascontiguousarray(signals).view(signals.real.dtype)
    peaks = np.maximum(parts.max(axis=1), -parts.min(axis=1))
    return np.ldexp(np.ones_like(peaks), np.frexp(peaks)[1] - 1)[:, None]


def _compare(
    sources: ArrayLike,
    outputs: ArrayLike,
    piece: int | None,
    max_delay: int,
    constellation: ArrayLike | None = None,
    samples_per_symbol: int = 1,
    excess_bw: float = EXCESS_BANDWIDTH,
    resolve: bool = False,
) -> tuple[list[Score], np.ndarray]:
    s, y = _signals("sources", sources), _signals("outputs", outputs)
    if not len(s):
        return [], s
    if piece is not None and piece < SHORTEST_PIECE:
        raise ValueError(f"piece must be at least {SHORTEST_PIECE}, or None, not {piece}")
    points = (
        np.zeros(0) if constellation is None else _matrix("constellation", constellation).ravel()
    )
    scales = 1 if len(points) else _peaks(s)
    scores, resolved = amlss_python._score_record(
        s / scales,
        y / _peaks(y),
        points,
        samples_per_symbol,
        excess_bw,
        max_delay,
        piece or 0,
        resolve,
    )
    is_real = not np.iscomplexobj(s) and not np.iscomplexobj(y)
    return scores, (resolved.real if is_real else resolved) * np.asarray(scales, float)


def _energy(signals: np.ndarray) -> np.ndarray:
    return np.sum(abs(signals) ** 2, axis=-1)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and 0 where bottom is."""
    return top / np.where(bottom == 0, np.inf, bottom)


def _to_db(wanted: np.ndarray, total: np.ndarray) -> np.ndarray:
    least = 10 ** (-SINR_LIMIT_DB / 10)
    share = _ratio(wanted, total)
    return 10 * np.log10(np.maximum(share, least) / np.maximum(1 - share, least))


def performance_index(demixing: ArrayLike, mixing: ArrayLike) -> float:
    """Equation (37) of Choi et al. for G = demixing @ mixing: 0 if separated, 2 at the worst.

    It ignores noise, so give an SINR beside it.
    """
    w, a = _matrix("demixing", demixing), _matrix("mixing", mixing)
    if w.shape != a.shape[::-1]:
        raise ValueError(
            f"demixing {w.shape} must be (sources, antennas) and mixing {a.shape} the reverse"
        )
    g, n = abs(w @ a), len(w)
    if n < 2:
        return 0.0
    # A silent output, or a source that no output carries, counts as fully mixed.
    spreads = [np.where(g.any(axis), _ratio(g.sum(axis), g.max(axis)), n) for axis in (0, 1)]
    return float(np.sum(np.array(spreads) - 1) / (n * (n - 1)))


def score(
    sources: ArrayLike,
    outputs: ArrayLike,
    constellation: ArrayLike | None = None,
    piece: int | None = None,
    *,
    samples_per_symbol: int = 1,
    excess_bw: float = EXCESS_BANDWIDTH,
    max_delay: int = MAX_DELAY,
) -> list[Score]:
    """Each source's own output, with its delay, its SINR and, given the points, its errors.

    An output's wanted part is its source, delayed and times one complex gain. With `piece`, the
    gain follows a new straight line every so many symbols, and the carrier and the clock may be
    off. Above one sample per symbol, the pulses are root-raised cosines.
    """
    pulse = samples_per_symbol, excess_bw
    return _compare(sources, outputs, piece, max_delay, constellation, *pulse)[0]


def match(
    sources: ArrayLike, outputs: ArrayLike, piece: int | None = None, *, max_delay: int = MAX_DELAY
) -> Match:
    """The ports and the SINRs of `score`."""
    scores = score(sources, outputs, piece=piece, max_delay=max_delay)
    return Match(np.array([s.port for s in scores], int), np.array([s.sinr_db for s in scores]))


def sinr_db(
    sources: ArrayLike, outputs: ArrayLike, piece: int | None = None, *, max_delay: int = MAX_DELAY
) -> np.ndarray:
    """Each source's SINR in the output that `match` gives it."""
    return match(sources, outputs, piece, max_delay=max_delay).sinr_db


def resolve(
    sources: ArrayLike, outputs: ArrayLike, piece: int | None = None, *, max_delay: int = MAX_DELAY
) -> np.ndarray:
    """The outputs in the sources' order, time, phase and scale, with zeros where there is none."""
    return _compare(sources, outputs, piece, max_delay, resolve=True)[1]


def waveform_index(
    sources: ArrayLike, estimates: ArrayLike, *, max_delay: int = MAX_DELAY
) -> float:
    """The index of Khor et al.: the mean squared error, with every signal at unit power.

    It is 0 if the estimates are exact and 2 if they are unrelated. A source whose estimate is
    silent or missing counts as unrelated.
    """
    s = _matrix("sources", sources)
    y = resolve(s, estimates, max_delay=max_delay)
    likeness = _ratio(abs(np.sum(s.conj() * y, axis=1)), np.sqrt(_energy(s) * _energy(y)))
    return float(np.mean(2 * np.maximum(1 - likeness, 0)))


def _decided(
    sources: ArrayLike,
    outputs: ArrayLike,
    constellation: ArrayLike,
    piece: int | None,
    max_delay: int,
) -> list[Score]:
    s, points = _signals("sources", sources), _matrix("constellation", constellation).ravel()
    if len(points) < 2:
        raise ValueError("constellation must have at least 2 points")
    distance = reduce(np.minimum, (abs(s - point) for point in points))
    if distance.max(initial=0) > 0.01 * abs(points).max():
        raise ValueError("sources must be points of the constellation, at its scale and phase")
    return score(s, outputs, points, piece, max_delay=max_delay)


def symbol_error_rate(
    sources: ArrayLike,
    outputs: ArrayLike,
    constellation: ArrayLike,
    piece: int | None = None,
    *,
    max_delay: int = MAX_DELAY,
) -> np.ndarray:
    """Each source's share of wrong nearest-point decisions, at one sample per symbol."""
    scores = _decided(sources, outputs, constellation, piece, max_delay)
    return np.array([one.symbol_error_rate for one in scores])


def bit_error_rate(
    sources: ArrayLike,
    outputs: ArrayLike,
    constellation: ArrayLike,
    piece: int | None = None,
    *,
    max_delay: int = MAX_DELAY,
) -> np.ndarray:
    """Each source's share of wrong bits. As in GNU Radio, point k carries the bits of k."""
    scores = _decided(sources, outputs, constellation, piece, max_delay)
    size = np.size(constellation)
    if size & (size - 1):
        raise ValueError(f"{size} points carry no whole number of bits: use symbol_error_rate")
    return np.array([one.bit_error_rate for one in scores])


def oracle(mixing: ArrayLike, snr_db: float) -> np.ndarray:
    """The (sources, antennas) MMSE beamformer for unit-power sources: no linear one does better.

    The noise is white, of variance 10^(-snr_db/10) at each antenna.
    """
    if not snr_db > -np.inf:
        raise ValueError(f"snr_db must be a number or inf, not {snr_db}")
    left, sizes, right = np.linalg.svd(_matrix("mixing", mixing), full_matrices=False)
    sizes[sizes < 1e-12 * sizes.max(initial=0)] = 0  # rounding, not rank
    return (right.conj().T * _ratio(sizes, sizes**2 + 10 ** (-snr_db / 10))) @ left.conj().T


def beamformer_sinr_db(demixing: ArrayLike, mixing: ArrayLike, snr_db: float) -> np.ndarray:
    """The exact SINR of the strongest source in each row's output, under `oracle`'s model."""
    w, a = _matrix("demixing", demixing), _matrix("mixing", mixing)
    if w.shape[1] != len(a):
        raise ValueError(f"demixing {w.shape} must have a column for each row of mixing {a.shape}")
    return _beam_table(w, a, snr_db).max(axis=1)


def oracle_sinr_db(mixing: ArrayLike, snr_db: float) -> np.ndarray:
    """Each source's exact SINR behind the `oracle`."""
    return _beam_table(oracle(mixing, snr_db), np.atleast_2d(mixing), snr_db).diagonal().copy()


def _beam_table(w: np.ndarray, a: np.ndarray, snr_db: float) -> np.ndarray:
    powers = abs(w @ a) ** 2
    return _to_db(powers, (powers.sum(axis=1) + 10 ** (-snr_db / 10) * _energy(w))[:, None])
