"""Writes cf32 SigMF recordings piece by piece."""

import json
from collections.abc import Sequence

import numpy as np

from .capture import Gap, Segment
from .ownership import RECORDER
from .staging import Staging

# The specification that the metadata follows. The sigmf library is slow to import, and not needed.
VERSION = "1.2.6"
EXTENSION = {"name": "amlss", "version": "1.0.0", "optional": True}
# Indenting takes five times as long, and nobody reads more annotations than this.
MOST_INDENTED = 1000
SAMPLE = np.dtype("<c8")


class SigmfWriter:
    """One recording. Samples that are never written are zero."""

    def __init__(self, staging: Staging, name: str, num_channels: int = 1) -> None:
        self.name = name
        self._num_channels = num_channels
        self._meta = staging.path(f"{name}.sigmf-meta")
        self._data = staging.path(f"{name}.sigmf-data")
        self._data.touch()

    def write(self, start: int, samples: np.ndarray) -> None:
        """`samples` has the shape (samples,) or (samples, channels)."""
        with self._data.open("r+b") as file:
            file.seek(start * self._num_channels * SAMPLE.itemsize)
            file.write(np.ascontiguousarray(samples, SAMPLE).data)

    def read(self, start: int, count: int) -> np.ndarray:
        stored = np.fromfile(self._data, SAMPLE, count, offset=start * SAMPLE.itemsize)
        return np.pad(stored, (0, count - len(stored)))

    def finish(
        self,
        length: int,
        sample_rate: float | None,
        segments: Sequence[Segment],
        description: str,
        spans: Sequence[tuple[int, int]] = (),
        gaps: Sequence[Gap] = (),
        others: Sequence[dict] = (),
        own_fields: dict | None = None,
    ) -> None:
        """Writes the metadata, with an annotation for each gap and each of the active `spans`.

        The `others` and the global `own_fields` may have keys of our own extension.
        """
        with self._data.open("r+b") as file:
            file.truncate(length * self._num_channels * SAMPLE.itemsize)
        fields = {
            "core:datatype": "cf32_le",
            "core:num_channels": self._num_channels,
            "core:sample_rate": sample_rate,
            "core:description": description,
            "core:recorder": RECORDER,
            "core:offset": 0,
            "core:version": VERSION,
            "core:extensions": own_fields and [EXTENSION],
            **(own_fields or {}),
        }
        skips = any(segment.left_out for segment in segments)
        captures = [
            {
                "core:sample_start": segment.start,
                "core:frequency": segment.frequency,
                "core:datetime": segment.datetime,
                "core:global_index": segment.start + segment.left_out if skips else None,
            }
            for segment in segments
        ]
        annotations = [_annotation(*span, "active") for span in spans] + [
            _annotation(gap.start, gap.stop, "lost samples", _losers(gap.antennas)) for gap in gaps
        ]
        annotations += map(_known, others)
        annotations.sort(key=lambda annotation: annotation["core:sample_start"])
        metadata = {
            "global": _known(fields),
            "captures": list(map(_known, captures)),
            "annotations": annotations,
        }
        indent = 4 if len(others) <= MOST_INDENTED else None
        self._meta.write_text(json.dumps(metadata, indent=indent) + "\n")


def _annotation(start: int, stop: int, label: str, comment: str | None = None) -> dict:
    return _known(
        {
            "core:sample_start": start,
            "core:sample_count": stop - start,
            "core:label": label,
            "core:comment": comment,
        }
    )


def _losers(antennas: range) -> str:
    if len(antennas) == 1:
        return f"antenna {antennas[0]}"
    return f"antennas {antennas[0]} to {antennas[-1]}"


def _known(fields: dict) -> dict:
    return {key: value for key, value in fields.items() if value is not None}
