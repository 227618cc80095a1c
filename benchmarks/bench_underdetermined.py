"""The methods for more sources than antennas: blocks, arrays, slow paths and the longest call."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from gnuradio import amlss, digital
from scenes import QAM16, QPSK, gaussian, mixed, normalised, ula, waveforms
from timing import BUFFER, Row, block_rate, call_rate, longest_call_ms
from underdetermined_scenes import THREE, on_two_sensors, staggered_bands

LOOP = 65536


def received(rng: np.random.Generator, antennas: int, sources: np.ndarray) -> np.ndarray:
    angles = THREE if len(sources) == 3 else np.linspace(-55, 50, len(sources))
    return mixed(rng, ula(antennas, angles), sources, 20).x


def joint_rows(rng: np.random.Generator) -> Iterator[Row]:
    cma = digital.adaptive_algorithm_cma(digital.constellation_qpsk().base(), 1e-4, 1).base()
    symbols = rng.choice(QPSK, (1, LOOP))
    peer = block_rate(lambda: digital.linear_equalizer(4, 1, cma), symbols, 1, 1_000_000)
    for name, points, antennas, count, length in [
        ("QPSK", QPSK, 2, 3, 5_000_000),
        ("QPSK", QPSK, 2, 4, 2_000_000),
        ("QPSK", QPSK, 4, 6, 500_000),
        ("QPSK", QPSK, 7, 2, 2_000_000),
        ("16-QAM", normalised(QAM16), 2, 2, 2_000_000),
    ]:
        x = received(rng, antennas, rng.choice(points, (count, LOOP)))
        settings = antennas, count, points.tolist()
        rate = block_rate(partial(amlss.joint_detector_cc, *settings), x, count, length)
        label = f"joint_detector_cc, {count} {name} on {antennas}"
        yield Row(label, rate, peer="4-tap CMA equalizer", peer_value=peer)


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    yield from joint_rows(rng)

    fm = received(rng, 2, waveforms(rng, ["fm"] * 3, LOOP))
    spiky = received(rng, 2, waveforms(rng, ["spiky"] * 3, LOOP))
    bands = received(rng, 2, staggered_bands(rng, LOOP))
    syllables = np.repeat(rng.exponential(size=(3, LOOP // 1024)) ** 2, 1024, axis=1)
    bursts, mixing, _ = on_two_sensors(rng, normalised(syllables * rng.normal(size=(3, LOOP))), 15)
    for make, what, x, count in [
        (amlss.constant_envelope_cc, "3 FM on 2", fm, 3),
        (
            amlss.constant_envelope_cc,
            "4 FM on 3",
            received(rng, 3, waveforms(rng, ["fm"] * 4, LOOP)),
            4,
        ),
        (amlss.nonsparse_cc, "3 spiky on 2", spiky, 3),
        (amlss.nonsparse_ff, "3 bursty on 2", bursts, 3),
        (amlss.spectral_cc, "3 bands on 2", bands, 3),
        (
            amlss.spectral_cc,
            "5 bands on 3",
            received(rng, 3, staggered_bands(rng, LOOP, np.linspace(-0.35, 0.35, 5))),
            5,
        ),
        (amlss.spectral_ff, "3 bursty on 2", bursts, 3),
    ]:
        rate = block_rate(partial(make, len(x), count), x, count, 2_000_000)
        yield Row(f"{make.__name__}, {what}", rate)

    noise = gaussian(rng, 2, 1_000_000).astype(np.complex64)
    for method, x, options in [
        ("joint", received(rng, 2, rng.choice(QPSK, (3, LOOP))), {"constellation": QPSK}),
        ("constant_envelope", fm, {}),
        ("nonsparse", spiky, {}),
        ("spectral", bands, {}),
        ("overcomplete", bursts, {}),
        ("focuss", bursts, {"mixing": mixing[0]}),
    ]:
        records = {"8,192 samples": x[:, :8192], "1,048,576 samples": np.tile(x, 16)}
        if method not in ("overcomplete", "focuss"):
            records["noise alone"] = noise
            make = partial(amlss.Separator, 2, 3, method=method, **options)
            yield Row(f"{method}, longest call of {BUFFER}", longest_call_ms(make, x), "ms")
        for what, record in records.items():
            rate = call_rate(partial(amlss.separate, record, 3, method, **options), record.shape[1])
            yield Row(f"separate({method!r}), 3 on 2, {what}", rate)
