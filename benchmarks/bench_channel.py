"""The simulator, beside the noise sources that it replaces."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio import amlss, analog
from scenes import gaussian
from timing import Row, block_rate, call_rate

FLAWS = {
    "motion": {"angle_rates": [1e-3]},
    "carrier offsets": {"carrier_offsets": [0.01]},
    "4 fractional echoes": {"echoes": [(k % 2, 10 * k, k + 0.5, 0.3) for k in range(4)]},
    "fractional antenna delays": {"antenna_delays": [0, 311.4, 90.7, 775.2]},
    "impulses": {"impulse_rate": 1e-3},
}


def make(antennas: int, sources: int, flaws: dict[str, Any]) -> Any:
    block = amlss.ula_channel_cc(antennas, np.linspace(-50, 50, sources))
    for name, value in flaws.items():
        getattr(block, f"set_{name}")(value)
    return block


def measure() -> Iterator[Row]:
    s = gaussian(np.random.default_rng(0), 12, 1 << 15).astype(np.complex64)
    peer = block_rate(lambda: analog.noise_source_c(analog.GR_GAUSSIAN, 1), s[:0], 1, 3_000_000)
    cases = [(m, n, "", {}) for m, n in ((4, 2), (3, 2), (7, 5), (32, 12))]
    for m, n, name, flaws in cases + [(4, 2, f", {name}", each) for name, each in FLAWS.items()]:
        rate = block_rate(partial(make, m, n, flaws), s[:n], m, 40_000_000 // m)
        yield Row(f"ula_channel_cc {m} x {n}{name}", rate, "MS/s", f"{m} noise_source_c", peer / m)
    for length in (2000, 1_000_000):
        process = partial(amlss.Channel(4, [0, 20]).process, np.resize(s, (2, length)))
        yield Row(f"Channel.process 4 x 2, {length} samples", call_rate(process, length))
