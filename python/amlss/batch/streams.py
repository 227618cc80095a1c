"""Steps on a stream of (channels, samples) chunks."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

Chunks = Iterator[np.ndarray]


def ahead(chunks: Chunks, pool: ThreadPoolExecutor) -> Chunks:
    """Makes the next chunk in another thread while this one is in use."""
    pending = pool.submit(next, chunks, None)
    while (chunk := pending.result()) is not None:
        pending = pool.submit(next, chunks, None)
        yield chunk


def peek(chunks: Chunks, count: int) -> tuple[np.ndarray, Chunks]:
    """The first `count` samples, and the whole stream."""
    first = [next(chunks)]
    while (
        sum(chunk.shape[1] for chunk in first) < count and (more := next(chunks, None)) is not None
    ):
        first.append(more)
    return np.hstack(first)[:, :count], chain(first, chunks)


def in_step(
    process: Callable[[np.ndarray], np.ndarray], chunks: Chunks, lag: int, flush: int
) -> Chunks:
    """What `process` makes of the chunks and `flush` zeros, less the first `lag` samples."""

    def flushed() -> Chunks:
        for chunk in chunks:
            yield chunk
        yield np.zeros((len(chunk), flush), chunk.dtype)

    for chunk in flushed():
        output = process(chunk)
        skipped = min(lag, output.shape[1])
        lag -= skipped
        yield output[:, skipped:]


def cut_at(chunks: Chunks, cuts: deque[int], at_cut: Callable[[], None]) -> Chunks:
    """Splits the chunks at ascending `cuts`, and calls `at_cut` between the two sides.

    A cut may join the queue as late as its chunk is made.
    """
    start = 0
    for chunk in chunks:
        while cuts and cuts[0] < start + chunk.shape[1]:
            cut = cuts.popleft()
            yield chunk[:, : cut - start]
            at_cut()
            chunk, start = chunk[:, cut - start :], cut
        start += chunk.shape[1]
        yield chunk
