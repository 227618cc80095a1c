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
# They span the echoes of most channels. Few antennas need more of them, and many inputs are slow.
TAPS, FEWEST_INPUTS, MOST_INPUTS = 13, 51, 128
# No receiver gains from more.
MOST_SINR_DB = 30
# Noise differs from antenna to antenna by less than this factor, and so do a channel's widths.
ALIKE = 4
# Chance explains far less than this of what lies off a source's column.
ECHO_SHARE = 0.1
# A band's transmitters hold at least this share of the power that one gain each explains. The
# pieces that it makes of a wide signal with echoes do not.
LEAST_COVER = 0.7
# A richer method must deliver this many times as much.
CLEAR_GAIN = 1.2
# A band is tried with decimation, which is faster.
GOOD_STATES = ("locked", "too wide")


class Choice(NamedTuple):
    method: str
    options: dict[str, Any]


PLAIN, WHOLE_BAND = Choice("amlss", {}), Choice("wideband", {})


def trial_starts(length: int) -> list[int]:
    count = min(max(length // TRIAL_SAMPLES, 1), MOST_TRIALS)
    return [max((2 * k + 1) * length // (2 * count) - TRIAL_SAMPLES // 2, 0) for k in range(count)]


def choose(trials: Iterable[np.ndarray], separate: Callable[..., Any]) -> Choice:
    """The first trial that one gain for each antenna does not suit decides."""
    for x in trials:
        if x.shape[1] < FEWEST_SAMPLES:
            continue
        short = x[:, :TAPS_SAMPLES]
        plain = separate(short)
        has_echoes, suits = _judged(short, plain)
        if suits:
            continue
        # A slip spoils one half, in which the band makes pieces of a wide signal.
        parts = np.array_split(x, 2, axis=1) if _is_wide(plain) else [x]
        found = min(_count_in_band(part, plain, separate) for part in parts)
        if found > len(x):
            return WHOLE_BAND
        taps = min(max(TAPS, FEWEST_INPUTS // len(x)), MOST_INPUTS // len(x))
        filtered = separate(short, num_taps=taps) if has_echoes else plain
        # One transmitter alone, or several that are not parted, gain nothing from taps.
        is_parted = filtered.converged and len(filtered.sources) > 1
        gains = is_parted and _delivered(filtered) > CLEAR_GAIN * _delivered(plain)
        if found > max(len(plain.sources), len(filtered.sources)):
            return WHOLE_BAND
        if gains:
            is_band = found >= len(filtered.sources) and not _is_wide(filtered)
            return WHOLE_BAND if is_band else Choice("amlss", {"num_taps": taps})
    return PLAIN


def _judged(x: np.ndarray, result: Any) -> tuple[bool, bool]:
    """Whether the samples have echoes, and whether one gain for each antenna suits them."""
    x = x[:, -FEWEST_SAMPLES:]
    good = np.delete(np.where(np.isfinite(x), x, 0), result.bad_antennas, 0).astype(complex)
    good -= good.mean(1, keepdims=True)
    has_echoes = _has_echoes(good, result.sources[:, -FEWEST_SAMPLES:])
    return has_echoes, not has_echoes and _is_explained(good, result)


def _is_wide(result: Any) -> bool:
    return bool(np.any(result.bands[:, 1] > 1 / ALIKE))


def _count_in_band(x: np.ndarray, plain: Any, separate: Callable[..., Any]) -> int:
    """The transmitters that a whole band locks, if they are on several channels."""
    if x.dtype.kind != "c":
        return 0
    band = separate(x, method="wideband", decimation=64)
    is_good = np.isin(band.state, GOOD_STATES)
    covered, explained = (
        np.sum(abs(c.astype(complex)) ** 2) for c in (band.mixing[:, is_good], plain.mixing)
    )
    return int(is_good.sum()) if _has_channels(band) and covered > LEAST_COVER * explained else 0


def _delivered(result: Any) -> float:
    """What the locked ports could carry: their SINRs in decibels, times their widths."""
    return float(result.band_sinr_db.clip(0, MOST_SINR_DB) @ (result.bands[:, 1] * result.locked))


def _has_channels(result: Any) -> bool:
    """Whether some two bands differ, in place or by far in width."""
    centres, widths = result.bands.T
    apart = abs((centres - centres[:, None] + 0.5) % 1 - 0.5) > (widths + widths[:, None]) / 4
    return bool(np.any(apart | (widths > ALIKE * widths[:, None])))


def _is_explained(x: np.ndarray, result: Any) -> bool:
    """Whether the sources are locked, on one channel or under a wide one, above a flat floor."""
    count = len(result.sources)
    floor = np.linalg.eigvalsh(x @ x.conj().T)[: max(len(x) - count, 0)]
    is_flat = len(floor) < 2 or floor[-1] <= ALIKE * floor[0]
    return is_flat and (
        not count or (result.converged and (_is_wide(result) or not _has_channels(result)))
    )


def _has_echoes(x: np.ndarray, sources: np.ndarray) -> bool:
    """Whether some source, a little earlier or later, explains much of what is off its column."""
    for y in sources.astype(complex):
        column = x @ y.conj()
        if len(x) < 2 or not column.any():
            continue
        left = x - np.outer(column, column.conj() @ x) / np.vdot(column, column)
        copies = np.array([np.roll(y, lag) for lag in range(-TAPS, TAPS + 1)]).conj()
        span = np.sum(abs(copies @ y) ** 2) / np.vdot(y, y).real  # of copies that are alike
        if np.sum(abs(left @ copies.T) ** 2) > ECHO_SHARE * span * np.vdot(left, left).real:
            return True
    return False
