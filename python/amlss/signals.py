"""Endless transmitters of unit power, for simulated scenes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .modulation import CONSTELLATIONS, EXCESS_BANDWIDTH, PULSE_SYMBOLS

SIGNALS = (*CONSTELLATIONS, "fm", "ofdm")
# Bounds the memory. A seed gives other symbols if it changes.
CHUNK_SYMBOLS = 8192
# In cycles per symbol: crystals a few parts per million apart.
WIDEST_CARRIER_OFFSET = 0.004
# The RMS phase step of an FM source, in radians per symbol of its message.
FM_DEVIATION = 1.2
# As in IEEE 802.11a: the transform, the cyclic prefix, and the carriers on either side of 0 Hz.
OFDM_SIZE, OFDM_PREFIX, OFDM_SIDE = 64, 16, 26


class Stream:
    """Hands out endless chunks in any lengths."""

    def __init__(self, chunks: Iterator[np.ndarray]) -> None:
        self._chunks, self._left = chunks, np.zeros(0, np.complex64)

    def take(self, count: int) -> np.ndarray:
        parts, size = [self._left], len(self._left)
        while size < count:
            parts.append(next(self._chunks))
            size += len(parts[-1])
        joined = np.concatenate(parts, dtype=np.complex64) if len(parts) > 1 else self._left
        self._left = joined[count:]
        return joined[:count]


def transmitter(rng: np.random.Generator, signal: str, samples_per_symbol: int) -> Stream:
    """Above one sample per symbol it is pulse-shaped, with a timing of its own."""
    if signal == "ofdm":
        chunks = _ofdm(rng)
    elif signal == "fm":
        chunks = _endless(lambda: rng.normal(size=CHUNK_SYMBOLS))
    else:
        chunks = _endless(lambda: rng.choice(CONSTELLATIONS[signal], CHUNK_SYMBOLS))
    if samples_per_symbol > 1:
        chunks = _shaped(rng, chunks, samples_per_symbol)
    return Stream(_frequency_modulated(chunks, samples_per_symbol) if signal == "fm" else chunks)


def has_own_carrier(signal: str, samples_per_symbol: int) -> bool:
    """At one sample per symbol, all but OFDM share a clock and a carrier."""
    return samples_per_symbol > 1 or signal == "ofdm"


def carrier_offset(rng: np.random.Generator, signal: str, samples_per_symbol: int) -> float:
    """In cycles per sample."""
    if not has_own_carrier(signal, samples_per_symbol):
        return 0
    return rng.uniform(-1, 1) * WIDEST_CARRIER_OFFSET / samples_per_symbol


def in_packets(rng: np.random.Generator, source: Stream, length: int, duty: float) -> Stream:
    """Packets of `length` samples at random times, which fill the share `duty` of all time."""

    def chunks() -> Iterator[np.ndarray]:
        while True:
            yield np.zeros(int(rng.exponential(length * (1 / duty - 1))), np.complex64)
            yield source.take(length) * np.exp(2j * np.pi * rng.random())

    return Stream(chunks())


def _endless(draw: Callable[[], np.ndarray]) -> Iterator[np.ndarray]:
    while True:
        yield draw()


def _ofdm(rng: np.random.Generator) -> Iterator[np.ndarray]:
    used = np.r_[-OFDM_SIDE:0, 1 : OFDM_SIDE + 1]
    first = rng.integers(OFDM_SIZE + OFDM_PREFIX)
    bins = np.zeros((CHUNK_SYMBOLS // OFDM_SIZE, OFDM_SIZE), complex)
    while True:
        bins[:, used] = rng.choice(CONSTELLATIONS["qpsk"], (len(bins), len(used)))
        bodies = np.fft.ifft(bins) * OFDM_SIZE / np.sqrt(len(used))
        yield np.hstack([bodies[:, -OFDM_PREFIX:], bodies]).ravel()[first:]
        first = 0


def _shaped(
    rng: np.random.Generator, chunks: Iterator[np.ndarray], sps: int
) -> Iterator[np.ndarray]:
    from gnuradio.filter import firdes

    pulse = np.array(firdes.root_raised_cosine(1, sps, 1, EXCESS_BANDWIDTH, PULSE_SYMBOLS * sps))
    pulse = np.pad(pulse * np.sqrt(sps / np.sum(pulse**2)), (rng.integers(sps), 0))
    phases = np.pad(pulse, (0, -len(pulse) % sps)).reshape(-1, sps)[::-1]  # a row for each symbol
    past = np.zeros(len(phases) - 1)
    for chunk in chunks:
        symbols = np.concatenate([past, chunk])
        past = symbols[len(chunk) :]
        windows = np.ascontiguousarray(sliding_window_view(symbols, len(phases)))
        yield (windows @ phases.astype(windows.dtype)).ravel()


def _frequency_modulated(messages: Iterator[np.ndarray], sps: int) -> Iterator[np.ndarray]:
    phase = 0.0
    for message in messages:
        phases = phase + np.cumsum(message) * FM_DEVIATION / sps
        phase = phases[-1]
        yield np.exp(1j * phases)
