"""Whether to align a capture's antennas."""

from typing import Any

import numpy as np

from . import amlss_python
from .arrays import separate

# In samples. Skews up to this may come from the paths and not the receivers.
PATH_SKEW = 3
# Enough samples to compare two separations.
TRIAL_SAMPLES = 1 << 15
# The skews stay only if that gains this much SINR over all sources, which chance does not.
CLEAR_GAIN_DB = 6
# In samples. A tone or a carrier in a crowded scene can feign a skew of about half of this.
FEIGNED_SKEW = 0.6
# A spectral line stands this far above the median of its band, which noise does not.
LINE_RATIO = 10
# In bins: far wider than a line, and narrower than a modulated signal.
BAND_BINS = 64
# Lines with less of the power are the edges of a signal's band.
LINE_SHARE = 0.01


def choose_aligner(head: np.ndarray, max_delay: int) -> Any:
    """An aligner primed on a capture's first samples, or None if it is better off without.

    In multipath each transmitter has its own small skews. They help to tell the transmitters apart,
    and removing one set of them from all can hide the weaker.
    """
    if len(head) == 1 or not max_delay:
        return None
    aligner = amlss_python.Aligner(len(head), max_delay)
    aligner.prime(head)
    skew, trial = np.ptp(aligner.delays()), head[:, :TRIAL_SAMPLES]
    if skew <= FEIGNED_SKEW and _in_step_but_for_tones(trial, max_delay):
        return _SlipAligner(aligner, len(head))
    if 0 < skew <= PATH_SKEW:
        aligned = amlss_python.Aligner(len(head), max_delay).process_record(trial)
        if _total_sinr_db(trial) > _total_sinr_db(like(trial, aligned)) + CLEAR_GAIN_DB:
            return None
    return aligner


class _SlipAligner:
    """An aligner that leaves the samples as they are, unless an antenna slips."""

    def __init__(self, aligner: Any, num_antennas: int) -> None:
        self._aligner, self.latency = aligner, aligner.latency
        self._held = np.zeros((num_antennas, aligner.latency()), np.complex64)

    def delays(self) -> list[float]:
        delays = self._aligner.delays()
        return delays if np.ptp(delays) > FEIGNED_SKEW else [0.0] * len(delays)

    def process(self, x: np.ndarray) -> np.ndarray:
        aligned = self._aligner.process(x)
        unchanged, self._held = np.hsplit(np.hstack([self._held, x]), [x.shape[1]])
        return aligned if any(self.delays()) else unchanged


def like(x: np.ndarray, aligned: np.ndarray) -> np.ndarray:
    """The aligner gives complex samples, even for a real `x`."""
    return aligned if np.iscomplexobj(x) else aligned.real


def _in_step_but_for_tones(x: np.ndarray, max_delay: int) -> bool:
    length = x.shape[1] // BAND_BINS * BAND_BINS
    if not length:
        return False
    spectra = np.fft.fft(np.nan_to_num(x[:, :length], posinf=0, neginf=0) * np.hanning(length))
    power = np.sum(abs(spectra) ** 2, axis=0).reshape(-1, BAND_BINS)
    lines = power > LINE_RATIO * np.median(power, axis=1, keepdims=True)
    if power[lines].sum() <= LINE_SHARE * power.sum():
        return False
    spectra[:, lines.ravel()] = 0
    aligner = amlss_python.Aligner(len(x), max_delay)
    aligner.prime(np.fft.ifft(spectra))
    return not any(aligner.delays())


def _total_sinr_db(x: np.ndarray) -> float:
    result = separate(x)
    return float(result.sinr_db[result.locked].clip(0).sum())
