"""Finds antennas that are further out of step than the aligner looks."""

from collections.abc import Callable

import numpy as np

from ..recordings import Capture

# The antennas to compare the others with, in case one is dead or its sources cancel in a pair.
REFERENCES = 3
# A block this long finds a signal some 15 dB below the noise.
BLOCK_SAMPLES = 1 << 16
# Samples of all antennas in one transform, which is four blocks long or more.
WINDOW_SAMPLES = 1 << 20
# The most steps in which a capture is gone through for its loudest block.
MOST_STEPS = 64
# The share of bins that is cut down to size, since tones and DC say nothing of a delay.
TONE_SHARE = 0.005
# Noise passes this power, relative to the mean, at one lag in 10^13.
CHANCE_PEAK = 30
# A looped transmission fits many lags alike. This exponent favours the nearest.
NEARNESS = -0.02


def find_shifts(
    capture: Capture,
    placed: np.ndarray,
    near: int,
    far: int,
    in_step: Callable[[int, np.ndarray], np.ndarray],
) -> tuple[np.ndarray, int]:
    """How late each antenna is, in whole samples up to `far`, and a sample at which that shows.

    Delays within `near` are left to the aligner, which locks the `placed` antennas as they are.
    `in_step(start, shifts)` tells which it locks there, and so judges each proposal.
    """
    shifts, heard = np.zeros(capture.num_antennas, int), 0
    length = min(capture.length, BLOCK_SAMPLES, WINDOW_SAMPLES // 4 // capture.num_antennas)
    for reference in np.argsort(~placed, kind="stable")[:REFERENCES]:
        if placed.all():
            break
        place, block = _loudest_block(capture, reference, length)
        start = max(place - shifts[reference], 0)
        if (locked := in_step(start, shifts)).sum() > placed.sum():
            placed, heard = locked, start
        sought = [k for k in np.flatnonzero(~placed) if k != reference]
        lags = _best_lags(capture, block, place, sought, min(far, capture.length // 2))
        tried = shifts.copy()
        for antenna, lag in lags.items():
            tried[antenna] = shifts[reference] + (lag if abs(lag) > near else 0)
        if (tried != shifts).any() and (locked := in_step(start, tried)).sum() > placed.sum():
            shifts, placed, heard = np.where(locked, tried, shifts), locked, start
    origin = shifts[0] * placed[0]
    return shifts - origin, heard + origin


def _loudest_block(capture: Capture, antenna: int, length: int) -> tuple[int, np.ndarray]:
    """Of equally loud ones, that in the middle, which the other antennas are surest to have."""
    last = capture.length - length
    steps = min(2 * (last // length + 1), MOST_STEPS)
    taper = np.hanning(length)

    def block(place: int) -> np.ndarray:
        return _tamed(capture.read(place, length)[antenna]) * taper

    def merit(place: int) -> float:
        power = np.mean(abs(without_tones(np.fft.fft(block(place)))) ** 2)
        return float(power) * (last + min(place, last - place))

    place = max((last * k // steps for k in range(steps + 1)), key=merit)
    return place, block(place)


def _tamed(samples: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(samples), samples, 0).astype(complex)


def without_tones(spectrum: np.ndarray) -> np.ndarray:
    strength = abs(spectrum)
    limit = float(np.quantile(strength, 1 - TONE_SHARE))
    return spectrum * (limit / np.maximum(strength, limit)) if limit else spectrum


def _best_lags(
    capture: Capture, block: np.ndarray, place: int, antennas: list[int], reach: int
) -> dict[int, int]:
    """How much later each of `antennas` hears the `block` from `place`, if it does."""
    from scipy import fft

    if not antennas or not block.any():
        return {}
    size = fft.next_fast_len(
        min(WINDOW_SAMPLES // capture.num_antennas, len(block) + 2 * reach + 1)
    )
    pattern = _spectrum(block, size).conj()
    hop = size - len(block) + 1
    best = dict.fromkeys(antennas, (0.0, 0))
    last = min(reach, capture.length - place)
    for first in range(max(-reach, -place - len(block)), last + 1, hop):
        lags = np.arange(first, min(first + hop, last + 1))
        nearness = (1 + abs(lags).astype(np.float32)) ** np.float32(NEARNESS)
        before = max(-place - first, 0)  # the samples that precede the capture
        window = capture.read(place + first + before, size - before)
        for antenna in antennas:
            if not window[antenna].any():
                continue
            cross = pattern * _spectrum(np.pad(_tamed(window[antenna]), (before, 0)), size)
            power = abs(fft.ifft(without_tones(cross))) ** 2
            merits = power[: len(lags)] * nearness / (power.mean() or 1)
            best[antenna] = max(best[antenna], (merits.max(), lags[merits.argmax()]))
    return {antenna: lag for antenna, (merit, lag) in best.items() if merit > CHANCE_PEAK}


def _spectrum(samples: np.ndarray, size: int) -> np.ndarray:
    from scipy import fft

    return fft.fft((samples / (abs(samples).max() or 1)).astype(np.complex64), size)
