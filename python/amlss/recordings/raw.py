"""Files of bare I and Q."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .capture import Channels, RecordingError
from .containers import DiskFile
from .recording import Hints, Recording
from .storage import Interleaved

PARTS = {"cf32": "<f4", "sc16": "<i2", "cu8": "u1", "sc8": "i1"}

# Enough samples to tell floats from integers that are read as floats.
PROBE_SAMPLES = 4096
# Misread integers scatter over all exponents; the middle 80% of true samples stay within this.
WIDEST_OCTAVES = 64


def read_raw(path: Path, hints: Hints, _: ExitStack) -> list[Recording]:
    if hints.channels is None:
        raise RecordingError(
            "a raw file does not say how many antennas it interleaves: give --channels N, or one "
            "file for each antenna"
        )
    file, part = DiskFile(path), np.dtype(PARTS[hints.format])
    if hints.header_bytes >= file.size:
        raise RecordingError(f"its {file.size} bytes hold nothing after --header-bytes")
    samples = Interleaved(file, part, False, hints.channels)
    extra = samples.extend(hints.header_bytes, file.size - hints.header_bytes)
    if part.kind == "f" and not _looks_like_floats(samples):
        raise RecordingError(
            "its values are not plausible as cf32: give its format, such as --format sc16, or "
            "--header-bytes"
        )
    notes = [f"it ends with {extra} bytes of an incomplete sample"] if extra else []
    return [Recording(samples, notes=notes)]


def _looks_like_floats(samples: Channels) -> bool:
    x = np.empty((samples.count, min(samples.length, PROBE_SAMPLES)), np.complex64)
    samples.read(0, x)
    values = x.view(np.float32)
    values = values[np.isfinite(values)]
    exponents = np.frexp(values[values != 0])[1]
    return not exponents.size or np.ptp(np.percentile(exponents, [10, 90])) <= WIDEST_OCTAVES
