"""Pulse-shaped PSK transmitters with their own clocks and carriers, and ideal receivers."""

from dataclasses import dataclass

import numpy as np
from gnuradio import amlss
from scenes import gaussian, ula

REACH = 8  # symbols to each side of a pulse
PIECE = 200  # symbols, over which a receiver holds its phase
# Antennas, angles, gains in dB, and Es/N0 of a 0 dB source at one antenna.
CROWDS = {
    "3 on 2": (2, (-40, 0, 35), (-2, 0, 2), 20),
    "4 on 2": (2, (-50, -15, 15, 50), (-2, 0, 1, 2), 20),
    "6 on 4": (4, (-55, -30, -8, 12, 33, 58), (-2, -1, 0, 0, 1, 2), 15),
    "2 on 1": (1, (0, 0), (0, 5), 20),
}


def psk(order):
    return np.exp(2j * np.pi * np.arange(order) / order)


def pulse(t, excess):
    t = t + 1e-7
    numerator = np.sin(np.pi * (1 - excess) * t) + 4 * excess * t * np.cos(np.pi * (1 + excess) * t)
    return numerator / (np.pi * t * (1 - 16 * (excess * t) ** 2))


class Sender:
    """Of unit power. Its clock is within 100 ppm, and its carrier within `offset` a symbol."""

    def __init__(self, rng, symbols, sps, points, excess=0.35, offset=0.02):
        self.order, self.length = len(points), int(symbols * sps)
        period = sps * (1 + rng.uniform(-1e-4, 1e-4))
        self.times = np.arange(rng.uniform(0, period), self.length, period)
        self.symbols = rng.choice(points, len(self.times))
        self.margin = int(REACH * sps)
        self.rows = self.times.astype(int)[:, None] + np.arange(2 * self.margin + 1)
        self.taps = pulse((self.rows - self.margin - self.times[:, None]) / period, excess)
        padded = np.zeros(self.length + 2 * self.margin + 1, complex)
        np.add.at(padded, self.rows, self.taps * self.symbols[:, None])
        cycles = rng.uniform(-offset, offset) / sps * np.arange(self.length) + rng.random()
        self.carrier = np.exp(2j * np.pi * cycles)
        self.samples = padded[self.margin :][: self.length] * self.carrier

    def errors(self, port, first=20, last=-20):
        """The share of wrong symbols behind a receiver that knows the clock and the carrier."""
        heard = np.pad(port * self.carrier.conj(), self.margin + 1)[1:]
        products = ((heard[self.rows] * self.taps).sum(1) * self.symbols.conj())[first:last]
        pieces = products[: len(products) // PIECE * PIECE].reshape(-1, PIECE)
        turns = np.angle(pieces * pieces.sum(1, keepdims=True).conj())
        return np.mean((abs(turns) > np.pi / self.order) | (pieces == 0))


@dataclass
class Crowd:
    senders: list[Sender]
    mixing: np.ndarray
    noise: np.ndarray
    options: dict

    @property
    def sources(self):
        return np.array([sender.samples for sender in self.senders])

    @property
    def x(self):
        return self.mixing @ self.sources + self.noise

    def separate(self, count=None, x=None):
        return amlss.separate(self.x if x is None else x, count, "joint", **self.options)

    def table(self, y, *part):
        """Symbol errors of each sender (row) on each port."""
        return np.array([[sender.errors(port, *part) for port in y] for sender in self.senders])

    def errors(self, y, *part):
        """The mean over the senders, each on its best port."""
        return self.table(y, *part).min(1, initial=1).mean()


def crowd(rng, name="3 on 2", sps=4, symbols=3000, order=4, snr_db=None, excess=0.35, offset=0.02):
    antennas, angles, gains_db, usual_snr_db = CROWDS[name]
    senders = [Sender(rng, symbols, sps, psk(order), excess, offset) for _ in angles]
    mixing = ula(antennas, angles) * 10 ** (rng.permutation(gains_db) / 20)
    level = np.sqrt(sps * 10 ** (-(usual_snr_db if snr_db is None else snr_db) / 10))
    options = {"constellation": psk(order), "samples_per_symbol": sps, "excess_bw": excess}
    return Crowd(senders, mixing, level * gaussian(rng, antennas, senders[0].length), options)


def true_sinr_db(sources, port):
    """Of the source that the port holds, with one gain for each 1,000 samples."""
    s = sources[:, : len(port) // 1000 * 1000].reshape(len(sources), -1, 1000)
    y = port[: s[0].size].reshape(-1, 1000)
    wanted = (abs((s.conj() * y).sum(2)) ** 2 / (abs(s) ** 2).sum(2)).sum(1).max()
    return 10 * np.log10(wanted / (np.sum(abs(y) ** 2) - wanted))
