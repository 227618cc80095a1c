"""The settings of the joint detector, from a record of pulse-shaped PSK and nothing else."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import as_antennas, separate
from .modulation import CONSTELLATIONS, EXCESS_BANDWIDTH

MOST_SAMPLES = 1 << 17  # for the symbol rate: 2,000 symbols at the highest oversampling
FEWEST_SAMPLES = 1024
SAMPLES_PER_SYMBOL = (2, 64)
STRONGEST_DIRECTIONS = 3  # more add work, and mostly noise
FLOOR_BINS = 256  # the spectrum around a line is level over this many
LEAST_LINE = 25  # times the median around it; noise alone reaches 18 in a record
SYMBOLS = 4096  # the detector's longer window
# Nats for each source. Two BPSK sources fit one of QPSK as well as it does itself.
SOURCE_COST = 0.3


class Survey(NamedTuple):
    samples_per_symbol: float
    constellation: np.ndarray
    num_sources: int
    model_fit: float  # from 0 to 1, as in the detector's result


def survey_psk(x: ArrayLike, excess_bw: float = EXCESS_BANDWIDTH) -> Survey | None:
    """The symbol rate, constellation and count at the start of `x`, of shape (antennas, samples).

    None if there is no symbol clock, or if no constellation gives a lock on every source.
    """
    x = as_antennas(x)
    period = find_samples_per_symbol(x) if x.dtype.kind == "c" else None
    if period is None:
        return None
    found: list[Survey] = []
    for name in ("bpsk", "qpsk", "8psk"):
        if name == "8psk" and found:  # its search is slow, and the others do not lock on it
            break
        points = CONSTELLATIONS[name]
        result = separate(
            x[:, : int(SYMBOLS * period)],
            found[-1].num_sources if found else None,  # more points need no more sources
            method="joint",
            constellation=points,
            samples_per_symbol=period,
            excess_bw=excess_bw,
        )
        if result.converged:
            found.append(Survey(period, points, int(result.locked.sum()), result.model_fit))
    return max(found, key=_merit, default=None)


def _merit(survey: Survey) -> float:
    gain = -2 * np.log(max(1 - survey.model_fit, 1e-7))
    return float(gain - SOURCE_COST * survey.num_sources)


def find_samples_per_symbol(x: np.ndarray) -> float | None:
    """From the spectral line that a symbol clock leaves in the antennas' products, if any."""
    x = np.nan_to_num(x[:, :MOST_SAMPLES].astype(complex), posinf=0, neginf=0)
    if x.shape[1] < FEWEST_SAMPLES or not x.any():
        return None
    x -= x.mean(axis=1, keepdims=True)
    directions = np.linalg.eigh(x @ x.conj().T)[1][:, -STRONGEST_DIRECTIONS:]
    beams = np.ascontiguousarray(directions.conj().T) @ x
    size = 4 << (x.shape[1] - 1).bit_length()
    spectrum = np.zeros(size)
    for beam in beams:
        for other in beams:
            product = beam * other.conj()
            spectrum += abs(np.fft.fft(product - product.mean(), size)) ** 2
    width = min(4 * FLOOR_BINS, size // 64)
    floors = np.median(spectrum.reshape(-1, width), axis=1)
    heights = spectrum / np.interp(
        np.arange(size) / width - 0.5, range(len(floors)), floors + 1e-300
    )
    fewest, most = SAMPLES_PER_SYMBOL
    bins = np.arange(size // most, size // fewest + 1)
    peak = bins[heights[bins].argmax()]
    if heights[peak] < LEAST_LINE:
        return None
    low, top, high = spectrum[peak - 1 : peak + 2]
    between = np.clip((high - low) / (2 * (2 * top - low - high) + 1e-300), -0.5, 0.5)
    return float(np.clip(size / (peak + between), fewest, most))
