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
# A richer method must deliver this many times as much.
CLEAR_GAIN = 1.2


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
        best, most = PLAIN, CLEAR_GAIN * _delivered(plain)
        if x.dtype.kind == "c":
            band = separate(x, method="wideband", decimation=64)
            if _delivered(band, "too wide") > most and _has_channels(band):
                best, most = Choice("wideband", {}), _delivered(band, "too wide")
        taps = min(TAPS, MOST_INPUTS // len(x))
        # One transmitter alone, or several that are not parted, gain nothing from taps.
        filtered = separate(short, num_taps=taps)
        if _delivered(filtered) > most and filtered.converged and len(filtered.sources) > 1:
            best = Choice("amlss", {"num_taps": taps})
        if best != PLAIN:
            return best
    return PLAIN


def _delivered(result: Any, *other_states: str) -> float:
    """What the locked ports could carry: their SINRs in decibels, times their widths."""
    is_good = np.isin(result.state, ["locked", *other_states])
    return float(result.band_sinr_db.clip(0, MOST_SINR_DB) @ (result.bands[:, 1] * is_good))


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
    return bool(floor[-1] <= FLAT_FLOOR * floor[0]) and not (count and _has_channels(result))
