"""The aligner, beside the fixed filters that would remove known delays."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from gnuradio import amlss, filter
from scenes import delay, gaussian, scene
from timing import Row, block_rate, call_rate


def skewed(rng: np.random.Generator, antennas: int, length: int, whole: bool = False) -> np.ndarray:
    x = scene(rng, antennas, kinds="shaped", length=length).x
    delays = rng.uniform(0, 900, antennas).round(0 if whole else 3)
    return np.array([delay(*pair) for pair in zip(x, delays, strict=True)], np.complex64)


def align_record(x: np.ndarray) -> np.ndarray:
    return amlss.Aligner(len(x)).process_record(x)


def search(aligner: amlss.Aligner, x: np.ndarray) -> None:
    aligner.reset()
    aligner.prime(x)


def measure() -> Iterator[Row]:
    rng, length = np.random.default_rng(0), 1 << 15
    taps = np.sinc(np.arange(32) - 15.5)
    peer = block_rate(lambda: filter.fir_filter_ccf(1, taps), skewed(rng, 1, length), 1, 5_000_000)
    cases = {f"{m} antennas": skewed(rng, m, length) for m in (4, 3, 7, 32)}
    cases["4 antennas, whole delays"] = skewed(rng, 4, length, whole=True)
    cases["4 antennas, noise only"] = gaussian(rng, 4, length)
    cases["4 antennas, constant bursts"] = cases["4 antennas"] * (np.arange(length) < length / 2)
    for name, x in cases.items():
        m = len(x)
        rate = block_rate(partial(amlss.align_cc, m), x, m, 100_000_000 // m)
        yield Row(f"align_cc, {name}", rate, "MS/s", f"{m} fir_filter_ccf", peer / m)
    for length in (2000, 1 << 20):
        rate = call_rate(partial(align_record, skewed(rng, 4, length)), length)
        yield Row(f"Aligner.process_record, 4 antennas, {length} samples", rate)
    for m in (4, 8):
        x = skewed(rng, m, 1 << 14)
        rate = call_rate(partial(search, amlss.Aligner(m), x), 1)
        yield Row(f"align_cc, {m} antennas, the longest call (a search)", 1e-3 / rate, "ms")
