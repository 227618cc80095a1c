"""The steady path neither drifts nor allocates."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from endurance import endure

COUNT = """
import ctypes
import numpy as np
from gnuradio import amlss
from scenes import QPSK, mixed, scene, ula
from underdetermined_scenes import THREE, staggered_bands

counter = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations")
rng = np.random.default_rng(0)
swing = np.outer(3 * np.sin(2 * np.pi * np.arange(65536) / 65536), [1, 0]) + [0, 30]
still, moving = scene(rng, length=65536).x, scene(rng, 4, swing, length=65536).x
crowded, rings, spiky = (
    scene(rng, 2, THREE, kind, snr_db=20, length=65536).x for kind in ("qpsk", "fm", "spiky")
)
bands = mixed(rng, ula(2, THREE), staggered_bands(rng, 65536), 20).x
for engine, x in [
    (amlss.Separator(4, 2), still),
    (amlss.Separator(4, 3, lookahead=512), moving),
    (amlss.Separator(4, 2, method="amlss_sample"), still),
    (amlss.Separator(2, 3, method="joint", constellation=QPSK.tolist()), crowded),
    (amlss.Separator(2, 3, method="constant_envelope"), rings),
    (amlss.Separator(2, 3, method="nonsparse"), spiky),
    (amlss.Separator(2, 3, method="spectral"), bands),
    (amlss.Channel(4, [0, 20]), crowded),
    (amlss.Aligner(4), still),
]:
    x, counts = np.ascontiguousarray(x), []
    for _ in range(24):
        before = counter.value
        engine.process(x)
        counts.append(counter.value - before)
    before = counter.value
    engine.process(np.ascontiguousarray(x[:, :1024]))
    print(int(np.median(counts[8:])) - (counter.value - before))
"""


def test_a_long_run_does_not_drift():
    for look in list(endure(30_000_000, looks=4))[1:]:
        assert look.level == pytest.approx(1, abs=0.03)
        assert look.loss_db < 0.1 and look.events == 0


@pytest.mark.unsanitized
def test_a_long_call_allocates_no_more_than_a_short_one(tmp_path):
    here, shim = Path(__file__).parent, tmp_path / "count.so"
    compiler = os.environ.get("CXX", "c++")
    subprocess.run(
        [compiler, "-shared", "-fPIC", here / "count_allocations.cc", "-o", shim], check=True
    )
    environment = {**os.environ, "LD_PRELOAD": str(shim)}
    extra = subprocess.check_output([sys.executable, "-c", COUNT], cwd=here, env=environment)
    assert [int(count) <= 2 for count in extra.split()] == [True] * 9, extra
