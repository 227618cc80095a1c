"""Blind symbol and carrier recovery on a short excerpt, to draw its constellation."""

import numpy as np

from ..modulation import EXCESS_BANDWIDTH

# A spectral line stands this far above the bins around it; noise alone does so once in 10^9 bins.
LINE_RATIO = 30
# Those bins: enough for a steady median, and too few for the spectrum to change.
NEIGHBOURS = 128
# The spectrum is padded at least this much, so that a line's phase holds across the excerpt.
PADDING = 16
# In cycles per sample. Slower lines come from fading and packets, not from a symbol clock.
SLOWEST_CLOCK = 1 / 128
# The phase is averaged over this many symbols, which follows an oscillator's wander.
PHASE_SYMBOLS = 64
# The filters wrap round the excerpt, which spoils this many symbols at each end.
EDGE_SYMBOLS = 4
# The power of FM varies less than this at an SINR of 12 dB. Pulse-shaped PSK's varies more.
STEADY_VARIANCE = 0.13


def frequency_of(samples: np.ndarray) -> np.ndarray | None:
    """The frequency at each sample of FM or FSK; None for a signal whose points mean something."""
    power = abs(samples) ** 2
    if len(samples) < 2 * NEIGHBOURS or not np.var(power) < STEADY_VARIANCE * np.mean(power) ** 2:
        return None
    steps = samples[1:] * samples[:-1].conj()
    # Unshaped PSK is steady too, but its steps are jumps of an eighth of a turn or more.
    turns = np.angle(steps[1:] * steps[:-1].conj())
    is_on_a_grid = any(abs(np.mean(np.exp(1j * order * turns))) > 0.2 for order in (2, 4, 8))
    return None if is_on_a_grid and np.mean(abs(turns) > np.pi / 2.5) > 0.05 else np.angle(steps)


def recover(samples: np.ndarray) -> tuple[np.ndarray, float | None]:
    """The symbols, and the samples per symbol; the samples as they are if no clock shows."""
    spectrum = np.fft.fft(samples)
    # At twice the rate, the power's line at the symbol rate is never aliased.
    clock = _line(abs(np.diff(_upsampled(spectrum, 2))) ** 2, SLOWEST_CLOCK / 2)
    if clock is None:
        return _without_carrier(samples), None
    rate = 2 * clock[0]
    # The signal changes fastest between two symbols.
    first = (0.5 - clock[1] / (2 * np.pi)) % 1 / rate + 0.25
    times = np.arange(first, len(samples) - 1, 1 / rate)[EDGE_SYMBOLS:-EDGE_SYMBOLS]
    if len(times) < PHASE_SYMBOLS:
        return samples, None
    centre = np.angle(np.vdot(samples[:-1], samples[1:])) / (2 * np.pi)
    beyond = abs((np.fft.fftfreq(len(samples), 1) - centre + 0.5) % 1 - 0.5) / rate - 0.5
    # The pulse is unknown, so this matches the most usual one.
    matched = np.sqrt(0.5 - 0.5 * np.sin(np.pi * np.clip(beyond / EXCESS_BANDWIDTH, -0.5, 0.5)))
    symbols = _upsampled(spectrum * matched, PADDING)[np.round(times * PADDING).astype(int)]
    return _without_carrier(symbols), 1 / rate


def _upsampled(spectrum: np.ndarray, factor: int) -> np.ndarray:
    positive, negative = np.array_split(spectrum, 2)
    gap = np.zeros((factor - 1) * len(spectrum))
    return factor * np.fft.ifft(np.concatenate([positive, gap, negative]))


def _without_carrier(symbols: np.ndarray) -> np.ndarray:
    for order in (2, 4, 8):
        if line := _line(symbols**order):
            steady = symbols * np.exp(-2j * np.pi * line[0] / order * np.arange(len(symbols)))
            wander = np.convolve(steady**order, np.ones(PHASE_SYMBOLS), "same")
            on_axis = steady * np.exp(-1j * np.unwrap(np.angle(wander)) / order)
            return on_axis * (np.exp(0.25j * np.pi) if order == 4 else 1)
    return symbols


def _line(values: np.ndarray, lowest: float | None = None) -> tuple[float, float] | None:
    """The frequency and phase of the strongest line, at `lowest` or above if that is given."""
    if len(values) < 2 * NEIGHBOURS:
        return None
    size = PADDING << (len(values) - 1).bit_length()  # other sizes can take ten times as long
    spectrum = np.fft.fft(values if lowest is None else values - values.mean(), size)
    per_bin = size // len(values)
    frequencies = np.fft.fftfreq(size, 1)
    power = abs(spectrum) ** 2
    candidates = power if lowest is None else power * (frequencies >= lowest)
    peak = int(candidates.argmax())
    if lowest is not None:  # square pulses have harmonics as strong as their clock
        first = int(np.argmax(candidates >= candidates[peak] / 2))
        peak = first + int(candidates[first : first + per_bin].argmax())
    around = power.take(peak + per_bin * np.arange(-NEIGHBOURS // 2, NEIGHBOURS // 2), mode="wrap")
    if not power[peak] > LINE_RATIO * np.median(around):
        return None
    return float(frequencies[peak]), float(np.angle(spectrum[peak]))
