"""The simulator, beside the noise sources and faders that it replaces."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio import amlss, analog, channels
from scenes import gaussian
from timing import Row, block_rate, call_rate

FLAWS = {
    "motion": {"angle_rates": [1e-3]},
    "carrier offsets": {"carrier_offsets": [0.01]},
    "4 fractional echoes": {"echoes": [(k % 2, 10 * k, k + 0.5, 0.3) for k in range(4)]},
    "fractional antenna delays": {"antenna_delays": [0, 311.4, 90.7, 775.2]},
    "impulses": {"impulse_rate": 1e-3},
    "clock offsets": {"clock_offsets_ppm": [20, -35]},
    "IQ imbalance and clipping": {"iq_imbalance": [1], "adc": [2]},
}


def make(antennas: int, sources: int, flaws: dict[str, Any], oracle: bool = False) -> Any:
    block = amlss.ula_channel_cc(antennas, np.linspace(-50, 50, sources), oracle=oracle)
    for name, value in flaws.items():
        getattr(block, f"set_{name}")(value)
    return block


def fading(s: np.ndarray) -> Iterator[Row]:
    flat = block_rate(lambda: channels.fading_model(8, 1e-4, False, 4, 1), s[:1], 1, 1_000_000) / 8
    for doppler, oracle in ((1e-4, False), (1e-2, False), (1e-4, True)):
        block = partial(make, 4, 2, {"fading": [doppler]}, oracle)
        name = f"ula_channel_cc 4 x 2, Doppler {doppler}{', with the oracle' * oracle}"
        yield Row(
            name, block_rate(block, s, 4 + 2 * oracle, 2_000_000), "MS/s", "8 fading_model", flat
        )
    taps = np.linspace(0, 25, 9), np.full(9, 1 / 3), 32  # as many and as long as EVA's
    peer = partial(channels.selective_fading_model, 8, 1e-5, False, 4, 1, *taps)
    eva = {"sample_rate": 10e6, "fading": [70], "delay_profiles": ["EVA"]}
    rate = block_rate(partial(make, 4, 2, eva), s, 4, 1_000_000)
    selective = block_rate(peer, s[:1], 1, 50_000) / 8
    yield Row("ula_channel_cc 4 x 2, EVA", rate, "MS/s", "8 selective_fading_model", selective)


def measure() -> Iterator[Row]:
    s = gaussian(np.random.default_rng(0), 12, 1 << 15).astype(np.complex64)
    peer = block_rate(lambda: analog.noise_source_c(analog.GR_GAUSSIAN, 1), s[:0], 1, 3_000_000)
    cases = [(m, n, "", {}) for m, n in ((4, 2), (3, 2), (7, 5), (32, 12))]
    for m, n, name, flaws in cases + [(4, 2, f", {name}", each) for name, each in FLAWS.items()]:
        rate = block_rate(partial(make, m, n, flaws), s[:n], m, 40_000_000 // m)
        yield Row(f"ula_channel_cc {m} x {n}{name}", rate, "MS/s", f"{m} noise_source_c", peer / m)
    yield from fading(s[:2])
    for length in (2000, 1_000_000):
        process = partial(amlss.Channel(4, [0, 20]).process, np.resize(s, (2, length)))
        yield Row(f"Channel.process 4 x 2, {length} samples", call_rate(process, length))
