"""NumPy and WAV files."""

import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .capture import Capture, Hints, RecordingError, hertz
from .storage import Table, check_loadable


def read_npy(path: Path, hints: Hints, _: ExitStack) -> list[Capture]:
    return [Capture([Table(np.lib.format.open_memmap(path, "r"), "the array", hints)])]


def read_wav(path: Path, hints: Hints, _: ExitStack) -> list[Capture]:
    from scipy.io import wavfile

    check_loadable(path.stat().st_size)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # SDR programs add their own chunks
        rate, samples = wavfile.read(path)
    if hints.iq is None and samples.ndim == 2 and samples.shape[1] % 2 == 0:
        raise RecordingError(
            f"its {samples.shape[1]} channels may be pairs of I and Q, or real sensors: give --iq "
            "or --real"
        )
    table = Table(samples, "it", hints, time_axis=0)
    return [Capture([table], hertz(rate, "the sample rate", positive=True))]
