"""Whether to align a capture's antennas."""

from typing import Any

import numpy as np

from .. import amlss_python
from ..arrays import like_input, separate

# In samples. Skews up to this may come from the paths and not the receivers.
PATH_SKEW = 3
# Enough samples to compare two separations.
TRIAL_SAMPLES = 1 << 15
# The skews stay only if that gains this much SINR over all sources, which chance does not.
CLEAR_GAIN_DB = 6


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
    if 0 < skew <= PATH_SKEW:
        aligned = amlss_python.Aligner(len(head), max_delay).process_record(trial)
        aligned = like_input(aligned, np.isrealobj(trial))
        if _total_sinr_db(trial) > _total_sinr_db(aligned) + CLEAR_GAIN_DB:
            return None
    return aligner


def _total_sinr_db(x: np.ndarray) -> float:
    result = separate(x)
    return float(result.sinr_db[result.locked].clip(0).sum())
