"""Packets from many senders, with their truth, and what became of each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from air_signals import ofdm
from scenes import QPSK, delay, gaussian, held, normalised, pulse_shaped, rotation
from scipy.ndimage import gaussian_filter1d

MODE_S_PREAMBLE = np.isin(np.arange(16), [0, 2, 7, 9])
# No receiver needs more, and a collision's short overlap seldom shows more.
ENOUGH_DB = 15


def pulse_positions(bits):
    return np.c_[bits, 1 - bits].ravel()


def pulsed(rng, length):
    """As Mode S at 2 MS/s."""
    return np.r_[MODE_S_PREAMBLE, pulse_positions(rng.integers(2, size=length // 2))][:length]


def keyed(rng, length):
    """Manchester code at 8 samples a pulse."""
    return np.r_[1, pulse_positions(rng.integers(2, size=length // 16 + 1))].repeat(8)[:length]


def gmsk(rng, length):
    """As AIS at 48 kS/s."""
    return np.exp(0.1j * np.pi * np.cumsum(gaussian_filter1d(held(rng, [-1.0, 1], length, 5), 1.6)))


KINDS = {
    "pulsed": pulsed,
    "keyed": keyed,
    "GMSK": gmsk,
    "QPSK": lambda rng, length: rng.choice(QPSK, length),
    "shaped QPSK": lambda rng, length: pulse_shaped(rng, QPSK, length + 64, 4)[:length],
    "OFDM": lambda rng, length: ofdm(rng, length, 64, 16, 0),
}


FLAWS = {
    "DC": lambda x: x + 50,
    "tiny": lambda x: x * 1e-20,
    "huge": lambda x: x * 1e20,
    "dead antenna": lambda x: x * [[1], [0], [1], [1]],
    "copied antenna": lambda x: x[[0, 0, 2, 3]],
    "gain step": lambda x: x * np.where(np.arange(x.shape[1]) > 70_000, 4, 1),
    "IQ imbalance": lambda x: x + 0.05 * x.conj(),
    "clipping": lambda x: x.real.clip(-20, 20) + 1j * x.imag.clip(-20, 20),
    "coarse steps": lambda x: np.round(x / 4) * 4,
    "skew": lambda x: np.array([delay(row, k / 5) for k, row in enumerate(x)]),
    "echo": lambda x: x + 0.3 * np.roll(x[::-1], 2, axis=1),
}


class Sent(NamedTuple):
    start: int
    samples: np.ndarray  # of unit power
    column: np.ndarray
    sender: int = 0
    offset: float = 0

    @property
    def stop(self):
        return self.start + len(self.samples)


class Fate(NamedTuple):
    burst: object  # the best of those that hold the whole packet, or None
    sinr_db: float
    oracle_db: float  # behind the fixed beamformer that knows every column
    collided: bool

    @property
    def delivered(self):
        return self.sinr_db > min(self.oracle_db, ENOUGH_DB) - 3


def sinr_db(sent, received):
    share = abs(np.vdot(sent, received)) ** 2 / (np.vdot(sent, sent) * np.vdot(received, received))
    return 10 * np.log10(share.real / max(1 - share.real, 1e-9) + 1e-9)


@dataclass
class Traffic:
    x: np.ndarray
    packets: list
    background: np.ndarray  # its covariance

    @classmethod
    def of(cls, rng, packets, length):
        """Over noise of unit power."""
        antennas = len(packets[0].column)
        x = gaussian(rng, antennas, length).astype(np.complex64)
        for packet in packets:
            x[:, packet.start : packet.stop] += np.outer(packet.column, packet.samples)
        return cls(x, packets, np.eye(antennas, dtype=complex))

    def add_interferer(self, column, samples):
        self.x += np.outer(column, samples)
        self.background += np.outer(column, column.conj())

    def fates(self, bursts):
        return [self._fate(packet, bursts) for packet in self.packets]

    def false_locks(self, bursts):
        """The locked bursts that claim 4 dB more than any packet has in them, up to 25 dB."""

        def best_db(burst):
            stop = burst.start + len(burst.samples)
            levels = [-np.inf]
            for p in self.packets:
                first, last = max(p.start, burst.start), min(p.stop, stop)
                if last - first > len(burst.samples) / 2:
                    own = p.samples[first - p.start : last - p.start]
                    levels.append(sinr_db(own, burst.samples[first - burst.start :][: len(own)]))
            return max(levels)

        return [b for b in bursts if b.state == "locked" and min(b.sinr_db, 25) > best_db(b) + 4]

    def _fate(self, packet, bursts):
        heard = np.array(
            [p.column for p in self.packets if p.start < packet.stop and packet.start < p.stop]
        )
        weights = np.linalg.solve(heard.T @ heard.conj() + self.background, packet.column)
        oracle = sinr_db(packet.samples, weights.conj() @ self.x[:, packet.start : packet.stop])
        on = np.flatnonzero(packet.samples)
        first, sent = packet.start + on[0], packet.samples[on[0] : on[-1] + 1]
        found = [
            (sinr_db(sent, b.samples[first - b.start :][: len(sent)]), b)
            for b in bursts
            if b.start <= first and first + len(sent) <= b.start + len(b.samples)
        ]
        level, burst = max(found, key=lambda pair: pair[0], default=(-np.inf, None))
        return Fate(burst, level, oracle, len(heard) > 1)


def traffic(
    rng,
    kind,
    antennas=4,
    length=240,
    count=200,
    load=0.36,
    senders=20,
    snr_db=(15, 30),
    slots=False,
):
    """`load` is the mean number of packets on the air. With `slots`, they start together."""
    columns = np.exp(2j * np.pi * rng.random((senders, antennas)))
    columns *= 10 ** (rng.uniform(*snr_db, (senders, 1)) / 20)
    offsets = rng.uniform(-0.02, 0.02, senders)
    starts = np.sort(rng.integers(int(count * length / load), size=count))
    if slots:
        starts -= starts % (length + 100)
    packets, busy_until = [], np.full(senders, -np.inf)
    for start in starts + 500:
        sender = rng.choice(np.flatnonzero(busy_until < start))
        busy_until[sender] = start + 2 * length + 200
        samples = normalised(KINDS[kind](rng, length) * rotation(offsets[sender], length))
        samples = samples * np.exp(2j * np.pi * rng.random())
        packets.append(Sent(int(start), samples, columns[sender], sender, offsets[sender]))
    return Traffic.of(rng, packets, packets[-1].stop + 1000)
