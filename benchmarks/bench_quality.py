"""How far the separator falls below the beamformer that knows the channel."""

from collections.abc import Callable, Iterator

import air_claims
import air_scenes
import numpy as np
from gnuradio import amlss
from jade import jade
from lock_scenes import overclaimed, timid
from scenes import Scene, assign, random_scene, scene
from timing import Row

RUNS, SWEEP_RUNS, AIR_RUNS = 40, 500, 100
LENGTH, UPSET = 32768, 16384
WIDE = {"antennas": 8, "angles": (-42, -12, 16, 44)}


def streamed(truth: Scene) -> np.ndarray:
    return amlss.Separator(len(truth.x), len(truth.sources)).process(truth.x)


def losses(
    name: str,
    make: Callable[[np.random.Generator], Scene],
    start: int,
    stop: int | None = None,
    method: Callable[[Scene], np.ndarray] = streamed,
) -> Iterator[Row]:
    truths = (make(np.random.default_rng([1, run])) for run in range(RUNS))
    values = [truth.loss_db(method(truth), start, stop) for truth in truths]
    yield Row(f"{name}: median", float(np.median(values)), "dB")
    yield Row("  worst", max(values), "dB")


def retuned(rng: np.random.Generator, kind: str) -> Scene:
    gains = np.ones((LENGTH, 4, 1), complex)
    gains[UPSET:] = np.exp(2j * np.pi * rng.random((4, 1)))
    return scene(rng, kinds=kind, length=LENGTH, gains=gains)


def paused(rng: np.random.Generator, kind: str) -> Scene:
    gains = np.ones((LENGTH, 1, 2))
    gains[UPSET // 2 : UPSET, 0, 1] = 0
    return scene(rng, kinds=kind, length=LENGTH, gains=gains)


def sweep() -> Iterator[Row]:
    values, errors, miscounts = [], [], 0
    for run in range(SWEEP_RUNS):
        truth = random_scene(np.random.default_rng([2, run]))
        separator = amlss.Separator(len(truth.x), len(truth.x))
        y, status = separator.process(truth.x), separator.status()
        values.append(truth.loss_db(y, UPSET))
        true, ports = assign(truth.sources[:, UPSET:], y[:, UPSET:])
        error = np.minimum(status.sinr_db[ports], 30) - np.minimum(true, 30)
        errors += list(abs(error[status.locked[ports]]))
        miscounts += status.active.sum() != len(truth.sources)
    yield Row("random scenes: median", float(np.median(values)), "dB")
    yield Row("  90th percentile", float(np.percentile(values, 90)), "dB")
    yield Row("  under 1.5 dB", 100 * float(np.mean(np.less(values, 1.5))), "%")
    yield Row("  counted right", 100 - 100 * miscounts / SWEEP_RUNS, "%")
    yield Row(
        "  locked ports with the SINR within 2 dB", 100 * float(np.mean(np.less(errors, 2))), "%"
    )


def on_the_air() -> Iterator[Row]:
    rng = np.random.default_rng(3)
    for family in air_scenes.FAMILIES:
        for form, shares in air_scenes.shares_delivered(rng, family, AIR_RUNS).items():
            yield Row(f"{family}, {form}: sources delivered", 100 * shares.mean(), "%")
            yield Row("  scenes failed", 100 * np.mean(shares < 1), "%")


def claimed(form: str) -> Iterator[Row]:
    rng = np.random.default_rng(4)
    found = [air_claims.sources_in_filtered_noise(rng, form) > 0 for _ in range(AIR_RUNS)]
    yield Row(f"filtered noise, {form}: scenes with a source", 100 * np.mean(found), "%")
    confused, lost = air_claims.turn_faults(rng, AIR_RUNS, form)
    yield Row(f"more in turns than antennas, {form}: turns lost", 100 * lost.mean(), "%")
    yield Row("  scenes where two share a number", 100 * confused.mean(), "%")
    for family in air_claims.CLAIMED:
        rows = air_claims.claims(rng, family, AIR_RUNS, form)
        yield Row(f"{family}, {form}: false locks", 100 * overclaimed(rows).mean(), "%")
        if family in air_claims.SEPARABLE:
            yield Row("  good ports left unlocked", 100 * timid(rows).mean(), "%")


def measure() -> Iterator[Row]:
    for snr in (0, 20):
        yield from losses(
            f"4 x 2, SNR {snr}, settled", lambda r, snr=snr: scene(r, snr_db=snr), 8192
        )
    for size, setting, lock in [("4 x 2", {}, 128), ("8 x 4", WIDE, 256)]:

        def short(rng: np.random.Generator, length: int = lock, setting: dict = setting) -> Scene:
            return scene(rng, snr_db=20, length=2 * length, **setting)

        yield from losses(f"{size}, samples {lock} to {2 * lock}", short, lock)
        for name, method in [
            ("separate", lambda x, n: amlss.separate(x, n).sources),
            ("JADE", jade),
        ]:
            yield from losses(
                f"{size}, {name} on 200 samples",
                lambda r: short(r, 100),
                0,
                method=lambda truth, method=method: method(truth.x, len(truth.sources)),
            )
    turning = np.linspace((-10, 20), (-40, 20), LENGTH)
    for kind in ("qpsk", "shaped"):
        yield from losses(
            f"{kind}, moving", lambda r, k=kind: scene(r, 4, turning, k, length=LENGTH), 2048
        )
        yield from losses(
            f"{kind}, after a retune", lambda r, k=kind: retuned(r, k), UPSET + 512, UPSET + 1536
        )
        yield from losses(
            f"{kind}, after a return", lambda r, k=kind: paused(r, k), UPSET + 128, UPSET + 1152
        )
    yield from sweep()
    yield from on_the_air()
    for form in air_scenes.FORMS:
        yield from claimed(form)
