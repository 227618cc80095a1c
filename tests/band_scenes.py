"""Bands of many transmitters, and how well each comes out."""

from dataclasses import dataclass

import numpy as np
from scenes import QPSK, gaussian, held, normalised, pulse_shaped
from scipy import fft
from scipy.optimize import linear_sum_assignment

LENGTH = 1 << 18


@dataclass
class Sender:
    centre: float
    width: float
    snr_db: float  # in its band, on each antenna
    kind: str = "qpsk"
    on: tuple = ((0, 1),)  # shares of the record


def baseband(rng, kind, count):
    """Nearly all of its power lies in a third of the rate."""
    if kind == "qpsk":
        return normalised(pulse_shaped(rng, QPSK, count + 4, 4))[:count]
    if kind == "fm":
        sound = fft.ifft(fft.fft(rng.normal(size=count)) * (abs(fft.fftfreq(count)) < 0.05)).real
        return np.exp(2j * np.pi * np.cumsum(0.05 * normalised(sound)))
    if kind == "fsk":
        return np.exp(2j * np.pi * np.cumsum(held(rng, [-0.06, 0.06], count, 8)))
    return normalised(fft.ifft(gaussian(rng, count) * (abs(fft.fftfreq(count)) < 1 / 6)))


def waveform(rng, sender, length):
    count = round(3 * sender.width * length)
    times = np.arange(count) / count
    keyed = sum((start <= times) & (times < stop) for start, stop in sender.on)
    offsets = fft.ifftshift(np.arange(count) - count // 2)
    kept = np.clip(4 - 8 * abs(offsets) / count, 0, 1) * (2 * abs(offsets) < length)
    bins = np.zeros(length, np.complex64)
    spectrum = fft.fft(baseband(rng, sender.kind, count) * keyed) * kept * length / count
    np.add.at(bins, (round(sender.centre * length) + offsets) % length, spectrum)
    return fft.ifft(bins)


def columns_for(rng, antennas, senders):
    """Random, but no two whose bands meet are alike."""
    columns = []
    for sender in senders:
        near = [
            column
            for column, other in zip(columns, senders, strict=False)
            if abs(other.centre - sender.centre) < other.width + sender.width + 0.004
        ]
        while True:
            column = normalised(gaussian(rng, antennas))
            if all(abs(np.vdot(column, other)) < 0.75 * antennas for other in near):
                break
        columns.append(column)
    return np.array(columns).T


class Band:
    def __init__(self, rng, antennas, senders, length=LENGTH, columns=None):
        self.senders = senders
        self.sources = np.array([waveform(rng, sender, length) for sender in senders])
        amplitudes = np.sqrt([s.width * 10 ** (s.snr_db / 10) for s in senders])
        columns = columns_for(rng, antennas, senders) if columns is None else columns
        self.mixing = (columns * amplitudes).astype(np.complex64)
        noise = rng.standard_normal((antennas, 2 * length), np.float32).view(np.complex64)
        self.x = self.mixing @ self.sources + noise * np.float32(0.5**0.5)

    def judge(self, y):
        """For each sender its port, its SINR in its band, and that of the best beamformer.

        One gain must serve the whole record, so a seam in phase or level counts as noise.
        """
        length = y.shape[1]
        spectra = [fft.fft(v[:, :length]) for v in (self.sources, self.x, y)]
        table, best = np.full((len(self.senders), len(y) + len(self.senders)), -99.0), []
        for row, (sender, source) in enumerate(zip(self.senders, spectra[0], strict=True)):
            count = round(sender.width * length)
            bins = (round(sender.centre * length) + np.arange(count) - count // 2) % length
            sent, x, got = (fft.ifft(v[..., bins]).astype(complex) for v in (source, *spectra[1:]))
            on = np.convolve(abs(sent) ** 2, np.ones(9), "same") > np.max(abs(sent) ** 2)
            sent, x, got = sent[on], x[:, on], got[:, on]
            best.append(sinr_db(sent, np.linalg.lstsq(x.T, sent, rcond=None)[0] @ x))
            table[row, : len(y)] = [sinr_db(sent, port) for port in got]
        rows, ports = linear_sum_assignment(-(table.clip(0) ** 2))
        return ports, table[rows, ports], np.array(best)

    def losses_db(self, y):
        """No receiver needs more than 20 dB."""
        _, got, best = self.judge(y)
        return best.clip(max=20) - got


def sinr_db(sent, got):
    wanted = abs(np.vdot(sent, got)) ** 2 / np.vdot(sent, sent).real
    return 10 * np.log10((wanted + 1e-30) / (np.vdot(got, got).real - wanted + 1e-20))


def kind(rng):
    return rng.choice(["qpsk", "fm", "fsk"])


def crowded(rng):
    """Twelve on eight channels."""
    senders = []
    for centre, sharing in zip(
        rng.permutation(np.linspace(-0.42, 0.42, 8)), (3, 2, 2, 1, 1, 1, 1, 1), strict=True
    ):
        width = 2 ** rng.uniform(-7.5, -4.5)
        senders += [Sender(centre, width, rng.uniform(12, 30), kind(rng)) for _ in range(sharing)]
    return senders


def raster(rng):
    """Neighbours with no gap between them."""
    first = rng.uniform(-0.4, 0.3)
    return [Sender(first + 0.01 * k, 0.01, rng.uniform(15, 30), kind(rng)) for k in range(10)]


def overlapping(rng):
    """A chain, in which each lies half over the next."""
    first = rng.uniform(-0.4, 0.2)
    return [Sender(first + 0.015 * k, 0.03, rng.uniform(15, 30), kind(rng)) for k in range(7)]


def under_a_wide_one(rng):
    narrow = [Sender(f, 0.008, rng.uniform(15, 35), kind(rng)) for f in np.linspace(-0.1, 0.2, 7)]
    return [Sender(0.05, 0.5, 25, rng.choice(["qpsk", "noise"])), *narrow]


def far_apart(rng):
    """50 dB, on one channel and on the next."""
    centre = rng.uniform(-0.4, 0.4)
    weak = [Sender(centre + offset, 0.02, 12, kind(rng)) for offset in (0, 0.025, -0.06)]
    return [Sender(centre, 0.02, 62, kind(rng)), *weak]


def coming_and_going(rng):
    def turns():
        edges = np.sort(rng.uniform(0, 0.4, 4)) + [0, 0.2, 0.4, 0.6]
        return (edges[0], edges[1]), (edges[2], edges[3])

    centres = [-0.3, -0.3, -0.1, 0.1, 0.1, 0.35]
    return [Sender(f, 0.03, rng.uniform(15, 30), kind(rng), turns()) for f in centres]


def narrowest(rng):
    return [Sender(f, 0.0005, 25, kind(rng)) for f in (-0.2, -0.2, 0.003, 0.31)]


def filled(rng):
    return [Sender(0, 0.99, rng.uniform(15, 25)) for _ in range(2)]


def at_the_ends(rng):
    """One at 0 Hz, and one across the band's edge."""
    return [Sender(0, 0.01, 20, kind(rng)), Sender(0.495, 0.04, 20, kind(rng))]


SCENES = {
    make.__name__: make
    for make in (
        crowded,
        raster,
        overlapping,
        under_a_wide_one,
        far_apart,
        coming_and_going,
        narrowest,
        filled,
        at_the_ends,
    )
}
