"""How the time and the peak memory of the array functions grow with ten times the length."""

import ctypes
import multiprocessing
import resource
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio import amlss
from scenes import QPSK, mixed, scene, ula
from timing import Row, call_rate
from underdetermined_scenes import THREE, staggered_bands

LOOP = 1 << 16
USUAL = 16 * LOOP  # samples in a record


def extra_kilobytes(function: Callable[[], Any]) -> int:
    """By how much one call raises the peak memory of a new process."""
    context = multiprocessing.get_context("fork")
    growth = context.Value("q")

    def watch() -> None:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        function()
        growth.value = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before

    ctypes.CDLL(None).malloc_trim(0)  # or the call could reuse what is already resident
    child = context.Process(target=watch)
    child.start()
    child.join()
    return growth.value


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    four = scene(rng, length=LOOP).x
    qpsk, fm, spiky = (scene(rng, 2, THREE, k, 20, LOOP).x for k in ("qpsk", "fm", "spiky"))
    bands = mixed(rng, ula(2, THREE), staggered_bands(rng, LOOP), 20).x
    crowded = partial(amlss.separate, num_sources=3)
    for name, function, loop in [
        ("separate", amlss.separate, four),
        ("amlss_sample", partial(amlss.separate, num_sources=2, method="amlss_sample"), four),
        ("joint", partial(crowded, method="joint", constellation=QPSK), qpsk),
        ("constant_envelope", partial(crowded, method="constant_envelope"), fm),
        ("nonsparse", partial(crowded, method="nonsparse"), spiky),
        ("spectral", partial(crowded, method="spectral"), bands),
        ("Aligner", lambda x: amlss.Aligner(4).process_record(x), four),
        ("Channel", lambda x: amlss.Channel(4, [0, 20]).process(x), qpsk),
    ]:
        costs = []
        for length in (USUAL, 10 * USUAL):
            x = np.ascontiguousarray(np.tile(loop, length // LOOP))
            call = partial(function, x)
            costs.append((x.nbytes / 1024 + extra_kilobytes(call), 1 / call_rate(call, 1)))
        memory, time = np.divide(costs[1], costs[0])
        yield Row(f"{name}, time", time, "times")
        yield Row(f"{name}, memory with the input", memory, "times")
