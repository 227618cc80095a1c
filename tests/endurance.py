"""Runs the simulator and the separator for a long time, and looks at them now and then."""

import resource
import time
from dataclasses import dataclass

import numpy as np
from gnuradio import amlss
from scenes import Scene, waveforms

PIECE, SNR_DB = 1 << 16, 15


@dataclass
class Look:
    samples: int
    level: float
    loss_db: float
    rate: float  # of the separator, in MS/s
    memory_mb: float
    events: int


def endure(samples, looks=10):
    sources = waveforms(np.random.default_rng(0), ["qpsk", "qam16"], PIECE).astype(np.complex64)
    channel, separator = amlss.Channel(4, [0, 20], SNR_DB), amlss.Separator(4, 3)
    mixing, pieces = np.array(channel.mixing()), max(1, samples // PIECE // looks)
    weights = amlss.metrics.oracle(mixing, SNR_DB)
    for look in range(1, looks + 1):
        seconds = events = 0
        for _ in range(pieces):
            x = channel.process(sources)
            start = time.perf_counter()
            y = separator.process(x)
            seconds += time.perf_counter() - start
            events += len(separator.events)
        yield Look(
            look * pieces * PIECE,
            np.mean(abs(y[:2]) ** 2),
            Scene(x, sources, mixing, weights @ x).loss_db(y),
            pieces * PIECE / seconds / 1e6,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
            events,
        )
