"""A record through the engine of `wideband_cc`, which only streams."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

# The most that the engine takes: it then learns even a narrow transmitter before its first sample.
RECORD_LOOKAHEAD = 3 << 18
# Input samples at a time. All 64 ports of so many stay in the cache.
CHUNK = 12288


def record_options(length: int, options: dict[str, Any]) -> dict[str, Any]:
    return {"lookahead": min(length, RECORD_LOOKAHEAD)} | options


def flushed(engine: Any, chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The chunks in short pieces, and then the zeros that bring out their end."""
    for chunk in chunks:
        yield from (chunk[:, at : at + CHUNK] for at in range(0, chunk.shape[1], CHUNK))
    engine.finish()
    for left in range(engine.latency(), 0, -CHUNK):
        yield np.zeros((len(chunk), min(left, CHUNK)), np.complex64)


def process_record(
    engine: Any, x: np.ndarray, decimation: int, least_ports: int
) -> tuple[np.ndarray, list[tuple[int, int, bool, int]]]:
    """The ports up to the last one used, and their events, both in step with `x`."""
    lag, length = engine.latency() // decimation, x.shape[1] // decimation
    rows: dict[int, np.ndarray] = {}
    events, position = [], -lag
    for piece in flushed(engine, [x]):
        y = engine.process(piece)
        for at, port, appeared, source in engine.take_events():
            events.append((max(at - lag, 0), port, appeared, source))
            if port not in rows:
                rows[port] = np.zeros(length, np.complex64)
        first, position = position, position + y.shape[1]
        for port, row in rows.items():
            row[max(first, 0) : max(position, 0)] = y[port, max(-first, 0) :]
    outputs = np.zeros((max(max(rows, default=-1) + 1, least_ports), length), np.complex64)
    while rows:
        port, row = rows.popitem()
        outputs[port] = row
    return outputs, events
