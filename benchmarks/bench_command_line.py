"""gr_amlss separate: a large capture beside a copy of it, its memory, and its start-up."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scenes
from timing import REPEATS, Row

LARGE_GB = float(os.environ.get("AMLSS_BENCH_GB", 4))
COMMAND = [sys.executable, "-m", "gnuradio.amlss"]
# A child's peak memory starts from its parent's, so a small parent does the measuring.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost(command, result):
    """The best time in seconds, and the peak memory in MB. `result` is the folder it writes."""
    runs = []
    for _ in range(REPEATS):
        result.mkdir()
        runs.append(subprocess.check_output([sys.executable, "-c", STOPWATCH, *command]).split())
        shutil.rmtree(result)
    seconds, kilobytes = np.array(runs, float).T
    return seconds.min(), kilobytes.max() * 1.024e-3


def write_capture(path, antennas, sources, size):
    angles = np.linspace(-50, 50, sources)
    x = scenes.scene(np.random.default_rng(0), antennas, angles, length=1 << 17).x
    values = np.ascontiguousarray(x.T).view(np.float32)
    piece = (values if path.suffix == ".cf32" else (1024 * values).astype("<i2")).tobytes()
    with path.open("wb") as file:
        for start in range(0, size, len(piece)):
            file.write(piece[: size - start])
        os.fsync(file.fileno())


def measure():
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "out"
        for file, antennas, sources, size in (
            ("small.cf32", 4, 2, 64_000),
            ("medium.cf32", 4, 2, 32 << 20),
            ("large.cf32", 4, 2, int(LARGE_GB * 2**30)),
            ("odd.cf32", 7, 5, int(LARGE_GB * 2**27)),
            ("integers.sc16", 4, 2, int(LARGE_GB * 2**27)),
        ):
            path = Path(name) / file
            write_capture(path, antennas, sources, size)
            command = [
                *COMMAND,
                "separate",
                path,
                "--channels",
                str(antennas),
                "-o",
                out,
                "--quiet",
            ]
            label = f"{antennas} x {sources}, {size / 2**20:.4g} MiB of {path.suffix[1:]}"
            seconds, megabytes = cost(command, out)
            if size < 100e6:
                yield Row(label, seconds, "s")
                yield Row(f"{label}, --no-picture", cost([*command, "--no-picture"], out)[0], "s")
            else:
                yield Row(label, seconds, "s", "the time of cp", cost(["cp", path, out], out)[0])
            yield Row(f"{label}: peak memory", megabytes, "MB")
            path.unlink()
        yield Row("--help", cost([*COMMAND, "--help"], out)[0], "s")
