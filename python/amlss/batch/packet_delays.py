"""Brings the antennas of a capture of packets into step.

The aligner sums the antennas' products over a long time, in which the phases of many senders
cancel. Here the envelopes give each delay roughly, and single packets give it exactly.
"""

import numpy as np

from ..recordings import Capture
from . import streams
from .far_delays import REFERENCES, without_tones

# The samples that are searched at once, which allow for delays of a quarter of that, and at how
# many places. The busiest gives the delays, which are then checked on fewer samples at each.
WINDOW, PLACES, CHECKED = 1 << 18, 8, 1 << 14
# Samples of all antennas in a window, whatever range is asked for.
MOST_SAMPLES = 1 << 25
# The delay is refined on up to so many blocks of so many samples, to this part of a sample.
BLOCKS, BLOCK, STEPS = 256, 512, 64
# Their coherences are pooled by this power, so that those with a lone packet decide.
SHARPNESS = 8
# Noise shares 1 / BLOCK of its power with another antenna's. This is far above that.
LEAST_COHERENCE = 0.05
# A simpler delay is kept if it loses less than this share of the coherence: 27 dB down.
HARMLESS = 0.002
# An antenna has slipped where another delay gives this many times the coherence.
SLIPPED = 1.5
# The samples on each side that a fractional delay draws on, and its window's shape.
REACH, KAISER_BETA = 16, 6


class PacketAlignment:
    """`max_delay` is None for the usual range, and 0 to leave the antennas as they are."""

    def __init__(self, capture: Capture, max_delay: int | None) -> None:
        self._capture = capture
        self.delays = np.zeros(capture.num_antennas)
        self._reference = 0
        self.unaligned: list[int] = []
        if max_delay == 0 or capture.num_antennas == 1 or capture.length < BLOCK:
            return
        reach = max_delay or WINDOW // 4
        size = min(max(WINDOW, 4 * reach), capture.length, MOST_SAMPLES // capture.num_antennas)
        count = min(PLACES, -(-capture.length // size))
        places = np.linspace(0, capture.length - size, count).astype(int).tolist()
        place = max(places, key=lambda place: _unevenness(self._read(place, size)))
        self._find(_cleaned(self._read(place, size)), reach)
        if capture.length > 2 * CHECKED:
            for start in np.linspace(0, capture.length - CHECKED, PLACES).astype(int).tolist():
                self._check(_cleaned(self._read(start, CHECKED)))

    def chunks(self, size: int) -> streams.Chunks:
        """The whole capture, in step with its first antenna. Missing samples are zeros."""
        shifts = np.rint(self.delays).astype(int)
        fractions = self.delays - shifts
        for start in range(0, self._capture.length, size):
            before = min(start, REACH)
            x = self._capture.read(start - before, before + size + REACH, shifts.tolist())
            for antenna in np.flatnonzero(fractions):
                x[antenna] = _advanced(x[antenna], fractions[antenna])
            yield x[:, before : before + size]

    def _read(self, start: int, count: int) -> np.ndarray:
        x = self._capture.read(start, count, np.rint(self.delays).astype(int).tolist())
        x[~np.isfinite(x)] = 0
        x /= np.maximum(abs(x.view(np.float32)).max(1, keepdims=True), np.finfo(np.float32).tiny)
        x -= x.mean(1, keepdims=True)
        return x

    def _find(self, x: np.ndarray, reach: int) -> None:
        """Each antenna against the first that shares a signal with another."""
        for reference, first in enumerate(x[:REFERENCES]):
            found = {k: _delay(first, x[k], reach) for k in range(len(x)) if k != reference}
            if placed := {k: delay for k, delay in found.items() if delay is not None}:
                self._reference = reference
                self.delays[list(placed)] = list(placed.values())
                self.unaligned = sorted(found.keys() - placed.keys())
                return
        self.unaligned = list(range(len(x)))

    def _check(self, x: np.ndarray) -> None:
        for antenna in set(range(len(x))) - {self._reference, *self.unaligned}:
            coherence = _Coherence(x[self._reference], x[antenna])
            kept = coherence.at(np.array([-0.5, 0, 0.5])).max()
            if coherence.at(coherence.peak()).max() > max(SLIPPED * kept, LEAST_COHERENCE):
                self.unaligned = sorted([*self.unaligned, antenna])


class _Coherence:
    """The share of power that two signals have in common at each delay, block by block."""

    def __init__(self, first: np.ndarray, second: np.ndarray) -> None:
        blocks = [x[: len(x) // BLOCK * BLOCK].reshape(-1, BLOCK) for x in (first, second)]
        energies = np.prod([np.sum(abs(b) ** 2, axis=1, dtype=float) for b in blocks], axis=0)
        # Some of every level: the loudest are collisions, and the rest may be only noise.
        ranks = np.unique(np.geomspace(1, len(energies), BLOCKS).astype(int))
        chosen = np.argsort(energies)[-ranks]
        one, other = (np.fft.fft(b[chosen], 2 * BLOCK) for b in blocks)
        self._spectra = other * one.conj() / np.sqrt(energies[chosen, None] + 1e-60)

    def peak(self) -> np.ndarray:
        """The best whole delay."""
        best = self._pooled(np.fft.ifft(self._spectra)).argmax()
        return np.array([(best + BLOCK) % (2 * BLOCK) - BLOCK])

    def at(self, delays: np.ndarray) -> np.ndarray:
        turns = np.exp(2j * np.pi * np.outer(np.fft.fftfreq(2 * BLOCK, 1), delays)) / (2 * BLOCK)
        return self._pooled(self._spectra @ turns)

    @staticmethod
    def _pooled(correlations: np.ndarray) -> np.ndarray:
        return np.mean(abs(correlations) ** (2 * SHARPNESS), axis=0) ** (1 / SHARPNESS)


def _delay(first: np.ndarray, second: np.ndarray, reach: int) -> float | None:
    """How much later `second` hears the packets, if it does. No delay is tried first."""
    best, most = None, LEAST_COHERENCE
    for rough in dict.fromkeys((0, _envelope_lag(first, second, reach))):
        whole = rough + int(_Coherence(first, np.roll(second, -rough)).peak()[0])
        fractions = np.arange(-STEPS, STEPS + 1) / STEPS
        values = _Coherence(first, np.roll(second, -whole)).at(fractions)
        if abs(whole) <= reach and values.max() > (most if best is None else SLIPPED * most):
            most = values.max()
            simple = [(0, _Coherence(first, second).at(np.zeros(1))[0]), (whole, values[STEPS])]
            good = (delay for delay, value in simple if value > (1 - HARMLESS) * most)
            best = next(good, whole + fractions[values.argmax()])
    return best


def _cleaned(x: np.ndarray) -> np.ndarray:
    return np.array([np.fft.ifft(without_tones(np.fft.fft(row))) for row in x], np.complex64)


def _envelope_lag(first: np.ndarray, second: np.ndarray, reach: int) -> int:
    reach = min(reach, len(first) // 2)
    size = 1 << (len(first) + reach - 1).bit_length()
    one, other = (np.fft.rfft(abs(x) - abs(x).mean(), size) for x in (first, second))
    lags = np.arange(-reach, reach + 1)
    return int(lags[np.fft.irfft(other * one.conj())[lags].argmax()])


def _unevenness(x: np.ndarray) -> float:
    """How much the power varies from block to block, on the typical antenna."""
    powers = np.mean(abs(x[:, : x.shape[1] // BLOCK * BLOCK].reshape(len(x), -1, BLOCK)) ** 2, 2)
    return float(
        np.median(np.log(np.maximum(powers, np.median(powers, 1)[:, None]) + 1e-30).std(1))
    )


def _advanced(samples: np.ndarray, fraction: float) -> np.ndarray:
    taps = np.sinc(np.arange(-REACH, REACH + 1) + fraction) * np.kaiser(2 * REACH + 1, KAISER_BETA)
    parts = (np.convolve(part, taps.astype(np.float32)) for part in (samples.real, samples.imag))
    real, imaginary = (part[REACH:-REACH] for part in parts)
    return real + 1j * imaginary
