"""The joint detector of pulse-shaped transmitters: errors, locks and speed."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio import amlss
from shaped_scenes import crowd, true_sinr_db
from timing import Row, call_rate, longest_call_ms

RECORDS = 20
FAILED = 0.02  # of a record's symbols wrong
SCENES: dict[str, dict[str, Any]] = {
    "3 QPSK on 2": {},
    "3 QPSK on 2 at 12 dB": {"snr_db": 12},
    "4 QPSK on 2": {"name": "4 on 2"},
    "6 QPSK on 4": {"name": "6 on 4"},
    "2 QPSK on 1": {"name": "2 on 1"},
    "4 BPSK on 2": {"name": "4 on 2", "order": 2, "snr_db": 15},
    "3 8-PSK on 2": {"order": 8, "snr_db": 28},
    "2 8-PSK on 1": {"name": "2 on 1", "order": 8, "snr_db": 30},
}


def quality_rows(label: str, settings: dict[str, Any]) -> Iterator[Row]:
    errors, seconds, false_locks = [], [], 0
    for seed in range(RECORDS):
        rng = np.random.default_rng(seed)
        scene = crowd(rng, sps=rng.uniform(2, 5), symbols=6000, **settings)
        x, start = scene.x, time.process_time()
        result = scene.separate(len(scene.senders), x)
        seconds.append(time.process_time() - start)
        errors.append(scene.errors(result.sources))
        for port in np.flatnonzero(result.locked):
            truth = true_sinr_db(scene.sources[:, -4000:], result.sources[port, -4000:])
            false_locks += result.sinr_db[port] > truth + 4
    yield Row(f"{label}: symbol errors, median", 100 * float(np.median(errors)), "%")
    yield Row(f"{label}: records that fail, of {RECORDS}", sum(e > FAILED for e in errors), "")
    yield Row(f"{label}: false locks", false_locks, "")
    yield Row(f"{label}: a record, median", 1e3 * float(np.median(seconds)), "ms")


def speed_rows(label: str, settings: dict[str, Any]) -> Iterator[Row]:
    symbols = 100_000
    scene = crowd(np.random.default_rng(0), symbols=symbols, **settings)
    x, count = scene.x.astype(np.complex64), len(scene.senders)
    make = partial(amlss.Separator, len(x), count, method="joint", **scene.options)
    yield Row(f"{label}: stream", 1e3 * call_rate(lambda: make().process(x), symbols), "kBd")
    yield Row(f"{label}: longest call", longest_call_ms(make, x[:, :40_000]), "ms")


def measure() -> Iterator[Row]:
    for label, settings in SCENES.items():
        yield from quality_rows(label, settings)
        yield from speed_rows(label, settings)
