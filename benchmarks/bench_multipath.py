"""Taps on still and on fading channels."""

import time
from collections.abc import Iterator

import numpy as np
from gnuradio import amlss
from multipath_scenes import LENGTH, PAIRS, echoed, faded, worst_db
from timing import Row

TRIALS = 5


def rows(name: str, kind: str, antennas: int, doppler: float) -> Iterator[Row]:
    sinrs, counts, seconds = [], [], 0.0
    for seed in range(TRIALS):
        rng = np.random.default_rng([13, seed])
        sent = PAIRS[kind](rng)
        x = faded(rng, antennas, sent, doppler) if doppler else echoed(rng, antennas, sent)
        separator = amlss.Separator(antennas, antennas, 9 if doppler else 13)
        start = time.process_time()
        y = separator.process(x)
        seconds += time.process_time() - start
        sinrs.append(worst_db(sent[: 1 if "jammer" in kind else 2], y))
        counts.append(separator.status().active.sum())
    yield Row(f"{name}: median SINR", float(np.median(sinrs)), "dB")
    yield Row("  lowest", min(sinrs), "dB")
    yield Row("  two ports", 100 * np.mean(np.equal(counts, 2)), "%")
    yield Row("  speed, with acquisition", TRIALS * LENGTH / seconds / 1e6)


def measure() -> Iterator[Row]:
    for kind in PAIRS:
        for antennas in (4, 2):
            for doppler in (0, 4e-6, 4e-5):
                yield from rows(
                    f"{kind} on {antennas}, Doppler {doppler:g}", kind, antennas, doppler
                )
