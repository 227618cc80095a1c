"""Files of bare I and Q."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .capture import Capture, Hints, RecordingError
from .storage import Interleaved

PARTS = {"cf32": "<f4", "sc16": "<i2", "cu8": "u1", "sc8": "i1"}

# Enough samples to tell floats from integers that are read as floats.
PROBE_SAMPLES = 4096
# Misread integers scatter over all exponents; the middle 80% of true samples stay within this.
WIDEST_OCTAVES = 64


def read_raw(path: Path, hints: Hints, files: ExitStack) -> list[Capture]:
    if hints.channels is None:
        raise RecordingError(
            "a raw file does not say how many antennas it interleaves: give --channels N, or one "
            "file for each antenna"
        )
    part = np.dtype(PARTS[str(hints.format)])
    length, extra = divmod(path.stat().st_size, 2 * part.itemsize * hints.channels)
    file = files.enter_context(path.open("rb"))
    capture = Capture([Interleaved(file, part, False, hints.channels, [(0, length)])])
    if extra:
        capture.notes.append(f"{path.name} ends with {extra} bytes of an incomplete sample")
    if part.kind == "f" and not _looks_like_floats(capture.read(0, PROBE_SAMPLES)):
        raise RecordingError(
            "its values are not plausible as cf32: give its format, such as --format sc16"
        )
    return [capture]


def _looks_like_floats(x: np.ndarray) -> bool:
    values = x.view(np.float32)
    values = values[np.isfinite(values)]
    exponents = np.frexp(values[values != 0])[1]
    return not exponents.size or np.ptp(np.percentile(exponents, [10, 90])) <= WIDEST_OCTAVES
