"""Chooses between one gain for each antenna, taps, and a whole band, by trying them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

# A trial's length: enough frames of the filter bank for a narrow channel.
TRIAL_SAMPLES = 1 << 17
# A longer record is tried in so many places, since its traffic may come and go.
MOST_TRIALS = 4
# Taps are tried on less, and no richer method on under the second number.
TAPS_SAMPLES, FEWEST_SAMPLES = 1 << 15, 1 << 13
# They span the echoes of most channels. More inputs than the second number are slow.
TAPS, MOST_INPUTS = 13, 128
# No receiver gains from more.
MOST_SINR_DB = 30
# A scene with this SINR on every port and nothing left over has no need of more.
GOOD_SINR_DB = 15
# Noise differs from antenna to antenna by less than this factor.
FLAT_FLOOR = 4
# Chance explains far less than this of noise.
ECHO_SHARE = 0.3
# A richer method must deliver this many times as much.
CLEAR_GAIN = 1.2
# A band is tried with decimation, which is faster.
GOOD_STATES = ("locked", "too wide")


class Choice(NamedTuple):
    method: str
    options: dict[str, Any]


PLAIN = Choice("amlss", {})


def trial_starts(length: int) -> list[int]:
    count = min(max(length // TRIAL_SAMPLES, 1), MOST_TRIALS)
    return [max((2 * k + 1) * length // (2 * count) - TRIAL_SAMPLES // 2, 0) for k in range(count)]


def choose(trials: Iterable[np.ndarray], separate: Callable[..., Any]) -> Choice:
    """The first trial that one gain for each antenna does not suit decides."""
    for x in trials:
        short = x[:, :TAPS_SAMPLES]
        if x.shape[1] < FEWEST_SAMPLES or _is_explained(short, plain := separate(short)):
            continue
        found = 0
        if x.dtype.kind == "c":
            band = separate(x, method="wideband", decimation=64)
            found = np.isin(band.state, GOOD_STATES).sum() * _has_channels(band)
        if found > len(x):
            return Choice("wideband", {})
        taps = min(TAPS, MOST_INPUTS // len(x))
        filtered = separate(short, num_taps=taps)
        if found > max(len(plain.sources), len(filtered.sources)):
            return Choice("wideband", {})
        # One transmitter alone, or several that are not parted, gain nothing from taps.
        is_parted = filtered.converged and len(filtered.sources) > 1
        if is_parted and _delivered(filtered) > CLEAR_GAIN * _delivered(plain):
            is_band = found >= len(filtered.sources)
            return Choice("wideband", {}) if is_band else Choice("amlss", {"num_taps": taps})
    return PLAIN


def _delivered(result: Any) -> float:
    """What the locked ports could carry: their SINRs in decibels, times their widths."""
    return float(result.band_sinr_db.clip(0, MOST_SINR_DB) @ (result.bands[:, 1] * result.locked))


def _has_channels(result: Any) -> bool:
    """Whether some two bands differ, in place or by far in width."""
    centres, widths = result.bands.T
    apart = abs((centres - centres[:, None] + 0.5) % 1 - 0.5) > (widths + widths[:, None]) / 4
    return bool(np.any(apart | (widths > FLAT_FLOOR * widths[:, None])))


def _is_explained(x: np.ndarray, result: Any) -> bool:
    """Whether the sources leave only a flat floor, or prove themselves clean where there is none."""
    count = len(result.sources)
    if count and not result.converged:
        return False
    good = np.delete(np.where(np.isfinite(x), x, 0), result.bad_antennas, 0).astype(complex)
    good -= good.mean(1, keepdims=True)
    floor = np.linalg.eigvalsh(good @ good.conj().T)[: max(len(good) - count, 0)]
    if len(floor) < 2:
        return bool(count and result.band_sinr_db.min() > GOOD_SINR_DB and result.bands[:, 1].min() > 0.1)
    if floor[-1] > FLAT_FLOOR * floor[0]:
        return False
    return not count or not (_has_channels(result) or _has_echoes(good, result.sources))


def _has_echoes(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether the sources, a little earlier or later, explain much of what they leave."""
    x, y = x[:, :FEWEST_SAMPLES], y[:, :FEWEST_SAMPLES].astype(complex)
    inverse = np.linalg.pinv(y @ y.conj().T)
    left = x - x @ y.conj().T @ inverse @ y
    lagged = np.array([left @ np.roll(y, lag, 1).conj().T for lag in range(-TAPS, TAPS + 1)])
    explained = np.einsum("lai,ij,laj->", lagged, inverse, lagged.conj()).real
    return bool(explained > ECHO_SHARE * np.sum(abs(left) ** 2))
