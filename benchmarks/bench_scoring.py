"""The scorer, the metrics and sweeps: their speed, and how far they can be trusted."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from gnuradio import amlss
from gnuradio.amlss import metrics
from scenes import QPSK, gaussian, rayleigh_ber
from scipy.signal import correlate
from timing import Row, block_rate, call_rate

BER = "Bit error rate"


def delays_by_scipy(sent: np.ndarray, ports: np.ndarray) -> list[int]:
    return [abs(correlate(port, one, method="fft")).argmax() for one in sent for port in ports]


def speeds() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for count in (2, 5):
        sent = rng.choice(QPSK, (count, 1 << 15))
        rows = np.vstack([sent, np.roll(sent[::-1], 99, 1) + 0.2 * gaussian(rng, *sent.shape)])
        rate = block_rate(partial(amlss.scorer_c, count, count, QPSK), rows, 0, 2_000_000)
        yield Row(f"scorer_c, {count} QPSK sources", rate)
    for length in (2000, 1_000_000):
        sent = rng.choice(QPSK, (2, length)).astype(np.complex64)
        ports = np.roll(sent + 0.2 * gaussian(rng, 2, length), 99, 1).astype(np.complex64)
        ours, peer = (
            call_rate(partial(function, sent, ports), length)
            for function in (metrics.score, delays_by_scipy)
        )
        yield Row(f"metrics.score, 2 x {length} samples", ours, "MS/s", "SciPy's delays", peer)
    with tempfile.TemporaryDirectory() as folder:
        start, command = time.perf_counter(), [sys.executable, "-m", "gnuradio.amlss", "sweep"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        yield Row("gr_amlss sweep", time.perf_counter() - start, "s")


def one_link(antennas: int, snr_db: float, doppler: float, **options: int) -> np.ndarray:
    """The oracle's bit error rate and its interval, over the textbook's."""
    scene = {"antennas": antennas, "angles_deg": [0], "doppler": doppler}
    curves = amlss.sweep("snr", [snr_db], [], workers=1, progress=False, **scene, **options)
    return np.array(curves.estimates[BER]["Oracle"][0][:3]) / rayleigh_ber(snr_db, antennas)


def measure() -> Iterator[Row]:
    yield from speeds()
    for doppler in (1e-3, 1e-2):
        for antennas, snr_db in ((1, 20), (2, 12), (4, 5)):
            ratio = one_link(antennas, snr_db, doppler, errors=10**9, runs=300)[0]
            yield Row(f"BER / textbook, {antennas} antennas, Doppler {doppler}", ratio, "")
    for antennas, snr_db, doppler in ((1, 20, 1e-3), (2, 10, 0)):
        found = [one_link(antennas, snr_db, doppler, samples=2000, seed=k) for k in range(200)]
        share = np.mean([low <= 1 <= high for _, low, high in found])
        yield Row(
            f"intervals that hold it, {antennas} antennas, Doppler {doppler}", 100 * share, "%"
        )
