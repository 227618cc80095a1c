"""separator_cc and its array forms: beside their peers, and on their slow paths."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from gnuradio import amlss, blocks
from jade import jade
from picard import picard
from scenes import Scene, gaussian, scene
from sklearn.decomposition import FastICA
from timing import BUFFER, Row, block_rate, call_rate, longest_call_ms

SIZES = [(2, 2), (3, 2), (4, 2), (5, 3), (7, 5), (8, 4), (16, 8), (32, 12)]
LOOP = 65536  # samples of a scene, which the block hears over and over


def spread(antennas: int, sources: int, length: int = LOOP, **setting: object) -> Scene:
    angles = np.linspace(-48, 41, sources)
    return scene(np.random.default_rng(7), antennas, angles, length=length, **setting)


def against_fixed_weights(name: str, x: np.ndarray, ports: int, length: int, **options: int) -> Row:
    weights = gaussian(np.random.default_rng(0), ports, len(x)).tolist()
    ours = block_rate(lambda: amlss.separator_cc(len(x), ports, **options), x, ports, length)
    fixed = block_rate(lambda: blocks.multiply_matrix_cc(weights), x, ports, length)
    return Row(f"separator_cc {name}", ours, "MS/s", "multiply_matrix_cc", fixed)


def slow_paths() -> Iterator[Row]:
    rng, length = np.random.default_rng(8), 8_000_000
    swing = 10 * np.sin(2 * np.pi * np.arange(LOOP) / LOOP)
    bursts = np.stack([np.ones(LOOP), np.arange(LOOP) // 4096 % 2], axis=1)[:, None]
    still = spread(4, 2).x
    for name, x, ports, options in [
        ("pulse-shaped", spread(4, 2, kinds="shaped").x, 2, {}),
        ("with a jammer", spread(4, 3, kinds=["qpsk", "gaussian", "fm"]).x, 3, {}),
        (
            "moving 1 degree in 1,000 samples",
            scene(rng, 4, np.c_[swing, swing * 0 + 35], length=LOOP).x,
            2,
            {},
        ),
        ("bursts of 4,096 samples", spread(4, 2, gains=bursts).x, 2, {}),
        ("noise only", gaussian(rng, 4, LOOP), 2, {}),
        ("two spare ports", still, 4, {}),
        ("look-ahead 512", still, 2, {"lookahead": 512}),
        ("9 taps", still, 2, {"num_taps": 9}),
    ]:
        yield against_fixed_weights(f"4 antennas, {name}", x, ports, length, **options)
    yield against_fixed_weights("2 x 2, pulse-shaped", spread(2, 2, kinds="shaped").x, 2, length)
    moving = scene(rng, 8, np.c_[swing, np.tile([-30, 35, 55], (LOOP, 1))], length=LOOP).x
    yield against_fixed_weights("8 x 4, moving as fast", moving, 4, length // 4)


def records() -> Iterator[Row]:
    for antennas, sources, length in [
        *[
            (m, n, length)
            for m, n in [(3, 2), (4, 2), (7, 5), (8, 4)]
            for length in (2000, 500_000)
        ],
        (32, 12, 50_000),
    ]:
        x = np.ascontiguousarray(spread(antennas, sources, length).x)
        ours, peer = (call_rate(partial(f, x, sources), length) for f in (amlss.separate, jade))
        yield Row(
            f"separate {antennas} x {sources}, {length:,} samples", ours, "MS/s", "JADE", peer
        )


def real_records() -> Iterator[Row]:
    rng = np.random.default_rng(9)
    warnings.simplefilter("ignore")  # the peers' notes on convergence
    for length in (2000, 200_000):
        sources = np.array(
            [rng.laplace(size=length), rng.uniform(-1, 1, length), rng.choice([-1, 1], length)]
        )
        x = rng.normal(size=(5, 3)) @ sources + 0.05 * rng.normal(size=(5, length))
        ours = call_rate(partial(amlss.separate, x, 3), length)
        for name, peer in [
            (
                "FastICA",
                partial(FastICA(3, whiten="unit-variance", random_state=0).fit_transform, x.T),
            ),
            ("picard", partial(picard, x, n_components=3, extended=True, random_state=0)),
        ]:
            yield Row(
                f"separate, real 5 x 3, {length:,} samples",
                ours,
                "MS/s",
                name,
                call_rate(peer, length),
            )


def measure() -> Iterator[Row]:
    for antennas, sources in SIZES:
        length = 400_000_000 // (antennas * sources)
        yield against_fixed_weights(
            f"{antennas} x {sources}", spread(antennas, sources).x, sources, length
        )
    yield from slow_paths()
    for antennas, sources in [(4, 2), (8, 4)]:
        for kind in ("qpsk", "shaped"):
            x = spread(antennas, sources, kinds=kind).x
            yield Row(
                f"longest {BUFFER} samples, {antennas} x {sources}, {kind}",
                longest_call_ms(partial(amlss.Separator, antennas, sources), x),
                "ms",
            )
    x, separator = np.ascontiguousarray(spread(4, 2, BUFFER).x), amlss.Separator(4, 2)
    yield Row(
        f"Separator.process 4 x 2, {BUFFER} samples a call",
        call_rate(partial(separator.process, x), BUFFER),
    )
    yield from records()
    yield from real_records()
