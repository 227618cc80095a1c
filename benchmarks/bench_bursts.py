"""Packets: how many come out, what a real decoder makes of them, and how fast."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import amlss, digital
from mode_s import sky
from packet_scenes import FLAWS, KINDS, Traffic, traffic
from scenes import gaussian
from timing import Row, block_rate, call_rate, longest_call_ms

DECODER = "dump1090-mutability"  # Debian's package of that name
SCENES: dict[str, dict] = {
    "2 antennas": {"antennas": 2},
    "4 antennas": {},
    "8 antennas": {"antennas": 8},
    "64 samples": {"length": 64},
    "2,000 samples": {"length": 2000},
    "in slots": {"slots": True},
    "SNR 3 to 10 dB": {"snr_db": (3, 10)},
    "SNR 10 to 60 dB": {"snr_db": (10, 60)},
    "1.2 on the air": {"load": 1.2, "senders": 40},
}


def shares(name: str, scenes: Iterator[Traffic]) -> Iterator[Row]:
    clean, collided, locked, false = [], [], 0, 0
    for scene in scenes:
        bursts = amlss.separate_bursts(scene.x)
        fates = scene.fates(bursts)
        clean += [fate.delivered for fate in fates if not fate.collided]
        collided += [fate.delivered for fate in fates if fate.collided and fate.oracle_db > 10]
        locked += sum(burst.state == "locked" for burst in bursts)
        false += len(scene.false_locks(bursts))
    yield Row(f"{name}: clean packets delivered", 100 * np.mean(clean), "%")
    yield Row(f"{name}: collided packets delivered", 100 * np.mean(collided), "%")
    yield Row(f"{name}: false locks", 100 * false / locked, "%")


def quality() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, options in SCENES.items():
        yield from shares(name, (traffic(rng, kind, **options) for kind in [*KINDS] * 3))
    for name in ("IQ imbalance", "clipping", "echo"):
        scenes = (traffic(rng, kind) for kind in [*KINDS] * 3)
        yield from shares(
            name, (Traffic(FLAWS[name](s.x), s.packets, s.background) for s in scenes)
        )


def decoded(stream: bytes) -> set[int]:
    run = subprocess.run(
        [DECODER, "--ifile", "-", "--raw"], input=stream, capture_output=True, check=True
    )
    return {int(line.strip(b"*;"), 16) for line in run.stdout.split()}


def through_a_decoder() -> Iterator[Row]:
    for antennas in (2, 4):
        scene, sent = sky(np.random.default_rng(1), antennas)
        rows = np.rint(1.5 * scene.x.view(np.float32) + 127.5).clip(0, 255).astype(np.uint8)
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{k}.cu8") for k in range(antennas)]
            for row, path in zip(rows, paths, strict=True):
                row.tofile(path)
            command = [sys.executable, "-m", "gnuradio.amlss", "bursts", "-o", "-", "--raw", "cu8"]
            stream = subprocess.run([*command, *paths], capture_output=True, check=True).stdout
        ours, one = (decoded(samples) & set(sent) for samples in (stream, rows[0].tobytes()))
        name = f"{DECODER}, {antennas} antennas, of {len(sent)}"
        yield Row(name, len(ours), "", "one antenna", len(one))
        yield Row("  those that only one antenna gives", len(one - ours), "")


def speed() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    cma = digital.adaptive_algorithm_cma(digital.constellation_qpsk().base(), 1e-4, 1).base()
    noise = gaussian(rng, 4, 1 << 20).astype(np.complex64)
    equalizer = partial(digital.linear_equalizer, 4, 1, cma)
    peer = ("2 CMA equalizers", block_rate(equalizer, noise[:1, :32768], 1, 1_000_000) / 2)
    busy = partial(traffic, rng, "pulsed", count=600, senders=40)
    cases = {f"{m} antennas": busy(m).x for m in (2, 4, 8)}
    cases |= {"4 antennas, 1.2 on the air": busy(load=1.2).x, "4 antennas, noise only": noise}
    for name, x in cases.items():
        rate = call_rate(partial(amlss.separate_bursts, x), x.shape[1])
        yield Row(f"separate_bursts, {name}", rate, "MS/s", *peer)
    x = cases["4 antennas"]
    rate = block_rate(partial(amlss.burst_separator_c, 4), x, 0, 4_000_000)
    yield Row("burst_separator_c, 4 antennas", rate, "MS/s", *peer)
    yield Row("  its longest call", longest_call_ms(partial(amlss.BurstSeparator, 4), x), "ms")


def measure() -> Iterator[Row]:
    yield from quality()
    if shutil.which(DECODER):
        yield from through_a_decoder()
    yield from speed()
