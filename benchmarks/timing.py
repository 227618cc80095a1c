"""Stopwatches for blocks and functions, and the row that every benchmark prints."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import blocks, gr

REPEATS = 3
BUFFER = 4096  # the most that the scheduler hands to work() by default


@dataclass
class Row:
    name: str
    value: float
    unit: str = "MS/s"
    peer: str = ""
    peer_value: float = float("nan")

    def __str__(self) -> str:
        text = f"{self.name:<58}{self.value:>9.4g} {self.unit:<5}"
        if self.peer:
            text += f"{self.value / self.peer_value:>7.2f} x {self.peer} ({self.peer_value:.4g})"
        return text.rstrip()


def block_rate(make_block: Callable[[], Any], x: np.ndarray, outputs: int, length: int) -> float:
    """MS/s inside work(), the best of a few runs, with `x` repeated for `length` samples."""
    real = not np.iscomplexobj(x)
    source = blocks.vector_source_f if real else blocks.vector_source_c
    size = gr.sizeof_float if real else gr.sizeof_gr_complex
    ticks = []
    for _ in range(REPEATS):
        graph, block = gr.top_block(), make_block()
        for port, row in enumerate(x):
            graph.connect(source(row.tolist(), True), blocks.head(size, length), (block, port))
        for port in range(outputs):
            limit = [] if len(x) else [blocks.head(size, length)]
            graph.connect((block, port), *limit, blocks.null_sink(size))
        graph.run()
        ticks.append(block.pc_work_time_total())
    return length * gr.high_res_timer_tps() / min(ticks) / 1e6


def call_rate(function: Callable[[], Any], length: int) -> float:
    """MS/s of a function that handles `length` samples, the best of the calls in about 0.3 s."""
    times: list[float] = []
    while len(times) < REPEATS or sum(times) < 0.3:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return length / min(times) / 1e6


def longest_call_ms(make_separator: Callable[[], Any], x: np.ndarray) -> float:
    """The slowest BUFFER samples of a stream, acquisition included; the best of a few runs."""
    pieces = [np.ascontiguousarray(x[:, at : at + BUFFER]) for at in range(0, x.shape[1], BUFFER)]
    runs = []
    for _ in range(REPEATS):
        separator, times = make_separator(), []
        for piece in pieces:
            start = time.perf_counter()
            separator.process(piece)
            times.append(time.perf_counter() - start)
        runs.append(times)
    return 1e3 * np.min(runs, axis=0).max()
