"""Measures of separation, for when the true sources or the true mixing are known.

Signals are (channels, samples), complex or real. Blind outputs come in any order and at any
phase and scale; the measures resolve all three. Remove a block's latency first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

SINR_LIMIT_DB = 150  # either way; beyond what single-precision samples can show


class Match(NamedTuple):
    """For each source: its output and its SINR there. Without an output: -1 and -SINR_LIMIT_DB."""

    ports: np.ndarray
    sinr_db: np.ndarray


def _matrix(name: str, values: ArrayLike) -> np.ndarray:
    array = np.atleast_2d(values)
    if array.dtype.kind not in "iufc" or array.ndim != 2:
        raise ValueError(f"{name} must be a 2-D array of numbers, not {array.dtype} {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or Inf")
    return array.astype(np.result_type(array, float), copy=False)


def _signals(sources: ArrayLike, outputs: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    s, y = _matrix("sources", sources), _matrix("outputs", outputs)
    if s.shape[1] != y.shape[1] or s.shape[1] < max(len(s), 1):
        raise ValueError(
            f"sources {s.shape} and outputs {y.shape} must be (channels, samples), equally long"
        )
    return s, y


def _pieces(length: int, piece: int | None) -> list[slice]:
    """Spans of `piece` samples. The last takes the remainder, since a short one fits anything."""
    if piece is not None and piece < 2:
        raise ValueError(f"piece must be at least 2 samples, or None, not {piece}")
    starts = list(range(0, length - piece + 1, piece)) if piece and piece < length else [0]
    return [slice(*ends) for ends in zip(starts, [*starts[1:], length], strict=True)]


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


def match(sources: ArrayLike, outputs: ArrayLike, piece: int | None = None) -> Match:
    """Pair each source with its own output, for the highest sum of SINRs in dB.

    An output's wanted part is its source times one complex gain. With `piece`, that gain is fitted
    anew every so many samples, which forgives a drifting phase.
    """
    s, y = _signals(sources, outputs)
    wanted = np.zeros((len(s), len(y)))
    for span in _pieces(s.shape[1], piece):
        wanted += _ratio(abs(s[:, span].conj() @ y[:, span].T) ** 2, _energy(s[:, span])[:, None])
    table = _to_db(wanted, _energy(y))
    rows, columns = linear_sum_assignment(table, maximize=True)
    found = Match(np.full(len(s), -1), np.full(len(s), -float(SINR_LIMIT_DB)))
    found.ports[rows], found.sinr_db[rows] = columns, table[rows, columns]
    return found


def sinr_db(sources: ArrayLike, outputs: ArrayLike, piece: int | None = None) -> np.ndarray:
    """Each source's SINR in the output that `match` gives it."""
    return match(sources, outputs, piece).sinr_db


def resolve(sources: ArrayLike, outputs: ArrayLike, piece: int | None = None) -> np.ndarray:
    """The outputs in the sources' order, phase and scale. A source without one gets zeros."""
    s, y = _signals(sources, outputs)
    ports = match(s, y, piece).ports
    resolved = np.zeros(s.shape, np.result_type(s, y))
    resolved[ports >= 0] = y[ports[ports >= 0]]
    for span in _pieces(s.shape[1], piece):
        overlap = np.sum(s[:, span].conj() * resolved[:, span], axis=1)
        resolved[:, span] *= _ratio(_energy(s[:, span]), overlap)[:, None]
    return resolved


def waveform_index(sources: ArrayLike, estimates: ArrayLike) -> float:
    """The index of Khor et al.: the mean squared error, with every signal at unit power.

    It is 0 if the estimates are exact and 2 if they are unrelated. A source whose estimate is
    silent or missing counts as unrelated.
    """
    s = _matrix("sources", sources)
    y = resolve(s, estimates)
    likeness = _ratio(abs(np.sum(s.conj() * y, axis=1)), np.sqrt(_energy(s) * _energy(y)))
    return float(np.mean(2 * np.maximum(1 - likeness, 0)))


def _nearest(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    nearest, distance = np.zeros(samples.shape, int), np.full(samples.shape, np.inf)
    for index, point in enumerate(points):
        to_point = abs(samples - point)
        nearest[to_point < distance] = index
        distance = np.minimum(distance, to_point)
    return nearest


def _wrong_bits(
    sources: ArrayLike, outputs: ArrayLike, constellation: ArrayLike, piece: int | None
) -> np.ndarray:
    """For each symbol, the index sent XOR the index decided."""
    s, points = _matrix("sources", sources), _matrix("constellation", constellation).ravel()
    if len(points) < 2:
        raise ValueError("constellation must have at least 2 points")
    sent = _nearest(s, points)
    if not np.allclose(points[sent], s, rtol=0, atol=0.01 * abs(points).max()):
        raise ValueError("sources must be points of the constellation, at its scale and phase")
    return sent ^ _nearest(resolve(s, outputs, piece), points)


def symbol_error_rate(
    sources: ArrayLike, outputs: ArrayLike, constellation: ArrayLike, piece: int | None = None
) -> np.ndarray:
    """Each source's share of wrong nearest-point decisions, at one sample per symbol."""
    return np.mean(_wrong_bits(sources, outputs, constellation, piece) != 0, axis=1)


def bit_error_rate(
    sources: ArrayLike, outputs: ArrayLike, constellation: ArrayLike, piece: int | None = None
) -> np.ndarray:
    """Each source's share of wrong bits. As in GNU Radio, point k carries the bits of k."""
    wrong = _wrong_bits(sources, outputs, constellation, piece)
    size = np.size(constellation)
    if size & (size - 1):
        raise ValueError(f"{size} points carry no whole number of bits: use symbol_error_rate")
    return np.mean([(wrong >> bit & 1).mean(axis=1) for bit in range(size.bit_length() - 1)], 0)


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
