"""Signals and array scenes with known truth, made without the module's own simulator."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter
from scipy.special import comb

QPSK = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / np.sqrt(2)
ENOUGH_DB = 30  # SINR above this counts as no gain


def gaussian(rng, *shape):
    return rng.normal(scale=0.5**0.5, size=(*shape, 2)).view(complex)[..., 0]


def normalised(s):
    return s / np.sqrt(np.mean(abs(s) ** 2, axis=-1, keepdims=True))


def ula(num_antennas, angles_deg):
    """Half-wavelength steering: (antennas, sources), or (samples, antennas, sources)."""
    phase = -np.pi * np.sin(np.radians(angles_deg))
    return np.exp(1j * np.einsum("k,...n->...kn", np.arange(num_antennas), phase))


def delay(s, samples):
    """A circular delay, whole or fractional."""
    ramp = np.exp(-2j * np.pi * samples * np.fft.fftfreq(s.shape[-1]))
    return np.fft.ifft(ramp * np.fft.fft(s))


def rotation(cycles_per_sample, length):
    return np.exp(2j * np.pi * cycles_per_sample * np.arange(length))


def pulse_shaped(rng, points, length, sps=4, roll_off=0.35):
    """Root-raised-cosine symbols with their own timing."""
    impulses = np.where(np.arange(length) % sps == 0, rng.choice(points, length), 0)
    excess = (sps * abs(np.fft.fftfreq(length)) - 0.5) / roll_off
    response = np.sqrt(0.5 - 0.5 * np.sin(np.pi * np.clip(excess, -0.5, 0.5)))
    return delay(np.fft.ifft(response * np.fft.fft(impulses)), rng.uniform(0, sps))


def held(rng, values, length, sps):
    return np.repeat(rng.choice(values, length // sps + 2), sps)[rng.integers(sps) :][:length]


def audio(rng, length):
    return normalised(lfilter([1], [1, -0.9], rng.normal(size=length)))


def own_carrier(rng, s, widest=2e-3):
    return s * rotation(rng.uniform(-widest, widest), len(s))


QAM16 = np.add.outer([-3, -1, 1, 3], [-3j, -1j, 1j, 3j]).ravel()
WAVEFORMS = {
    "qpsk": lambda rng, n: rng.choice(QPSK, n),
    "bpsk": lambda rng, n: rng.choice([1, -1], n),
    "psk8": lambda rng, n: own_carrier(rng, np.exp(0.25j * np.pi * rng.integers(8, size=n))),
    "qam16": lambda rng, n: rng.choice(QAM16, n),
    "shaped": lambda rng, n: own_carrier(rng, pulse_shaped(rng, QPSK, n)),
    "shaped_bpsk": lambda rng, n: own_carrier(rng, pulse_shaped(rng, [1, -1], n)),
    "shaped_qam16": lambda rng, n: own_carrier(rng, pulse_shaped(rng, QAM16, n)),
    "fsk": lambda rng, n: own_carrier(rng, np.exp(1j * np.cumsum(held(rng, [-0.3, 0.3], n, 8)))),
    "fm": lambda rng, n: np.exp(0.3j * np.cumsum(audio(rng, n))),
    "am": lambda rng, n: own_carrier(rng, 1 + 0.3 * audio(rng, n), 0.02),
    "ook": lambda rng, n: own_carrier(rng, held(rng, [0, 1], n, 8), 0.02),
    "tone": lambda rng, n: rotation(rng.uniform(-0.4, 0.4), n),
    "spiky": lambda rng, n: rng.exponential(size=n) * gaussian(rng, n),
    "gaussian": gaussian,
}


def waveforms(rng, kinds, length):
    return np.array([normalised(WAVEFORMS[kind](rng, length)) for kind in kinds], complex)


@dataclass
class Scene:
    x: np.ndarray
    sources: np.ndarray
    mixing: np.ndarray
    oracle: np.ndarray  # the outputs of the MMSE beamformer that knows the mixing

    def loss_db(self, y, start=0, stop=None):
        """How far the worst source's SINR lies below the oracle's."""
        span = np.s_[:, start:stop]
        best = np.diag(sinr_db(self.sources[span], self.oracle[span]))
        got = assign(self.sources[span], y[span])[0]
        return max(np.minimum(best, ENOUGH_DB) - np.minimum(got, ENOUGH_DB))


def mixed(rng, mixing, sources, snr_db):
    """`mixing` is (antennas, sources), or one such matrix for each sample."""
    variance = 10 ** (-snr_db / 10)
    x = np.einsum("...kn,n...->k...", mixing, sources)
    x = x + np.sqrt(variance) * gaussian(rng, *x.shape)
    adjoint = np.swapaxes(mixing, -1, -2).conj()
    weights = np.linalg.solve(adjoint @ mixing + variance * np.eye(len(sources)), adjoint)
    oracle = np.einsum("...nk,k...->n...", weights, x)
    return Scene(x.astype(np.complex64), sources, mixing, oracle)


def scene(rng, antennas=4, angles=(0, 20), kinds="qpsk", snr_db=15, length=16384, gains=1):
    """Sources on a ULA. `gains` multiplies the mixing, and may have a leading time axis."""
    count = np.shape(angles)[-1]
    sources = waveforms(rng, [kinds] * count if isinstance(kinds, str) else kinds, length)
    phases = np.exp(2j * np.pi * rng.random(count))
    return mixed(rng, ula(antennas, angles) * phases * gains, sources, snr_db)


def sinr_db(sources, y, piece=1024):
    """Of each source (row) in each output (column), with one complex gain for each piece."""
    explained = np.zeros((len(sources), len(y)))
    for first in range(0, y.shape[1], piece):
        s, out = sources[:, first : first + piece], y[:, first : first + piece]
        energy = np.sum(abs(s) ** 2, axis=1, keepdims=True)
        explained += abs(s.conj() @ out.T) ** 2 / np.maximum(energy, 1e-30)
    rest = np.sum(abs(y.astype(complex)) ** 2, axis=1) - explained
    return 10 * np.log10(np.maximum(explained, 1e-40) / np.maximum(rest, 1e-20))


def assign(sources, y, piece=1024):
    """Each source's SINR in dB and its port, under the best one-to-one assignment."""
    table = sinr_db(sources, y, piece)
    rows, ports = linear_sum_assignment(table, maximize=True)
    return table[rows, ports], ports


def random_scene(rng, length=32768):
    """2 to 12 uncalibrated antennas, and up to 6 sources of any kinds, 15 dB apart in power."""
    antennas = rng.choice([2, 3, 4, 5, 6, 8, 12])
    count = rng.integers(1, min(antennas, 6) + 1)
    kinds = list(rng.choice([kind for kind in WAVEFORMS if kind != "gaussian"], count))
    if count > 1 and rng.random() < 0.25:
        kinds[0] = "gaussian"
    if rng.random() < 0.5:
        mixing = gaussian(rng, antennas, count)
    else:
        angles = rng.permutation(np.arange(-60, 61, 10))[:count] + rng.uniform(-2, 2, count)
        mixing = ula(antennas, angles) * np.exp(2j * np.pi * rng.random((antennas, 1)))
    mixing = mixing * 10 ** (rng.uniform(0, 15, count) / 20)
    made = mixed(rng, mixing, waveforms(rng, kinds, length), rng.uniform(5, 25))
    if rng.random() < 0.5:
        made.x *= 10 ** rng.uniform(-0.3, 0.3, (antennas, 1))
    return made


def rayleigh_ber(snr_db, antennas):
    """Of QPSK behind a maximum-ratio combiner."""
    per_bit, k = 10 ** (snr_db / 10) / 2, np.arange(antennas)
    wrong = (1 - np.sqrt(per_bit / (1 + per_bit))) / 2
    return wrong**antennas * np.sum(comb(antennas - 1 + k, k) * (1 - wrong) ** k)
