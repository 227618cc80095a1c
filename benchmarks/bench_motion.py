"""The fastest Rayleigh fading that each method follows in a stream."""

from collections.abc import Iterator

from gnuradio import amlss
from timing import Row

DOPPLERS = [1e-6, 2e-6, 5e-6, 1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3]
SINR = "Worst SINR (dB)"
SPARE = {"snr_db": 15}
CROWDED = {"snr_db": 25, "antennas": 2, "angles_deg": [0, 0, 0]}
# Each method's scene, and the SINR over the oracle's that it has to keep, in dB.
CASES = {
    "amlss": ("amlss", SPARE, -3),
    "amlss, 4 samples a symbol": ("amlss", SPARE | {"samples_per_symbol": 4}, -3),
    "amlss, 16-QAM": ("amlss", SPARE | {"signals": "16qam"}, -3),
    "amlss, OFDM": ("amlss", SPARE | {"signals": "ofdm"}, -3),
    "amlss, 2 antennas": ("amlss", SPARE | {"antennas": 2}, -3),
    "amlss_sample": ("amlss_sample", SPARE, -3),
    "natural_gradient": ("natural_gradient", SPARE, -3),
    "easi": ("easi", SPARE, -3),
    "joint": ("joint", CROWDED, 3),
    "constant_envelope": ("constant_envelope", CROWDED | {"signals": "fm"}, 3),
    "nonsparse": ("nonsparse", CROWDED, 3),
}


def measure() -> Iterator[Row]:
    for name, (method, scene, margin_db) in CASES.items():
        followed = 0.0
        for doppler in DOPPLERS:
            curves = amlss.sweep(
                "doppler", [doppler], method, stream=True, samples=100_000, runs=16, workers=1,
                progress=False, **scene,
            )  # fmt: skip
            if curves.means(SINR, method) < curves.means(SINR, "Oracle") + margin_db:
                break
            followed = doppler
        yield Row(name, followed, "cycles a symbol")
