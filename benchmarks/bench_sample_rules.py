"""The sample-by-sample rules, beside GNU Radio's own adaptive filter."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from gnuradio import amlss, digital
from scenes import scene
from timing import Row, block_rate, call_rate


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    cma = digital.adaptive_algorithm_cma(digital.constellation_qpsk().base(), 1e-4, 1).base()
    peer = block_rate(lambda: digital.linear_equalizer(4, 1, cma), scene(rng).x[:1], 1, 1_000_000)
    for m, n in ((4, 2), (3, 2), (7, 5), (32, 12)):
        x = scene(rng, m, np.linspace(-50, 50, n)).x
        for block in (amlss.amlss_cc, amlss.natural_gradient_cc, amlss.easi_cc):
            rate = block_rate(partial(block, m, n), x, n, 8_000_000 // n)
            yield Row(f"{block.__name__} {m} x {n}", rate, "MS/s", "4-tap CMA equalizer", peer)
    for length in (2000, 1_000_000):
        x = np.ascontiguousarray(scene(rng, length=length).x)
        for method in ("amlss_sample", "natural_gradient", "easi"):
            rate = call_rate(partial(amlss.separate, x, 2, method), length)
            yield Row(f"separate 4 x 2, {method}, {length} samples", rate)
