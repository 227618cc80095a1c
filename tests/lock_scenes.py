"""Families of random scenes that suit a method or do not, and what the method claims of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from gnuradio import amlss
from scenes import (
    ENOUGH_DB,
    QPSK,
    WAVEFORMS,
    gaussian,
    normalised,
    pulse_shaped,
    rotation,
    sinr_db,
    waveforms,
)

TOLERANCE_DB = 4
GOOD_DB = 10


def drawn_from(*kinds):
    return lambda rng, count, length: waveforms(rng, rng.choice(kinds, count), length)


def alike(*kinds):
    return lambda rng, count, length: waveforms(rng, [rng.choice(kinds)] * count, length)


def oversampled(rng, count, length):
    sps = rng.choice([16, 32, 64])
    return normalised(np.array([pulse_shaped(rng, QPSK, length, sps) for _ in range(count)]))


def in_own_bands(rng, count, length):
    centres = (rng.permutation(count) + rng.random()) / max(count, 4)
    shaped = [pulse_shaped(rng, QPSK, length) * rotation(centre, length) for centre in centres]
    return normalised(np.array(shaped))


@dataclass(frozen=True)
class Subject:
    method: str
    suited: Callable  # of a generator, a count and a length
    others: tuple  # kinds of waveform
    sizes: tuple  # (antennas, ports), with no antenna to spare
    length: int
    judged: int  # the last samples, which the status describes
    options: dict = field(default_factory=dict)


SQUARE, SHORT, SPARE = ((2, 2), (3, 3)), ((2, 3), (3, 4), (2, 2)), ((3, 2), (4, 2), (5, 3))
ROUND = ("qpsk", "psk8", "qam16", "shaped", "shaped_qam16", "fsk", "fm")
RULE = Subject(
    "",
    drawn_from(*ROUND),
    ("spiky", "ook", "am", "bpsk", "shaped_bpsk"),
    SQUARE,
    16384,
    2048,
    {"learning_rate": 0.002},
)
SUBJECTS = {
    subject.method: subject
    for subject in [
        *(replace(RULE, method=name) for name in ("amlss_sample", "natural_gradient", "easi")),
        Subject(
            "joint",
            alike("qpsk"),
            ("bpsk", "psk8", "qam16", "fm", "fsk"),
            SHORT,
            6144,
            1024,
            {"constellation": QPSK},
        ),
        Subject(
            "constant_envelope",
            drawn_from("fm", "fsk"),
            ("qam16", "am", "ook", "spiky"),
            SHORT,
            16384,
            4096,
        ),
        Subject(
            "spectral",
            in_own_bands,
            ("qpsk", "fm", "fsk", "ook", "spiky"),
            SHORT,
            16384,
            2048,
            {"fft_size": 128},
        ),
        Subject(
            "nonsparse",
            drawn_from("spiky", "qpsk", "bpsk"),
            ("fm", "fsk", "qam16", "am"),
            ((2, 3), (2, 2), (3, 3)),
            24576,
            8192,
        ),
    ]
}


@dataclass(frozen=True)
class Family:
    sources: Callable | None = None  # of the subject too; None for those that suit it
    spare: bool | None = None  # None for either
    untold: int = 0  # transmitters beyond the ports
    doppler: float = 0  # cycles per sample


def wrong(subject):
    return drawn_from(*subject.others)


def one_odd(subject):
    def draw(rng, count, length):
        odd = drawn_from(*WAVEFORMS)(rng, 1, length)
        return np.vstack([odd, subject.suited(rng, count - 1, length)])

    return draw


SUITED = {"suited": Family(spare=False), "suited, spare antennas": Family(spare=True)}
FAMILIES = SUITED | {
    "wrong modulation": Family(wrong, spare=False),
    "wrong modulation, spare antennas": Family(wrong, spare=True),
    "one odd transmitter": Family(one_odd),
    "more than told": Family(untold=1),
    "fewer than told": Family(untold=-1),
    "pulse-shaped": Family(lambda _: drawn_from("shaped", "shaped_bpsk", "shaped_qam16")),
    "oversampled": Family(lambda _: oversampled),
    "Gaussian": Family(lambda _: alike("gaussian")),
    "slow fading": Family(doppler=1e-5),
    "fast fading": Family(doppler=2e-4),
}


def distinct_columns(rng, antennas, count):
    """Two transmitters from one direction are one source."""
    while True:
        columns = normalised(gaussian(rng, count, antennas)).T
        if abs(np.triu(columns.conj().T @ columns, 1)).max() < 0.92 * antennas:
            return columns * 10 ** rng.uniform(-0.25, 0, count)


def draw(rng, subject, family):
    """The antennas' samples, the sources, and the number of ports."""
    spare = rng.random() < 0.5 if family.spare is None else family.spare
    antennas, ports = rng.choice(SPARE if spare else subject.sizes)
    count, length = ports + family.untold, subject.length
    sources = (family.sources(subject) if family.sources else subject.suited)(rng, count, length)
    paths = 4 if family.doppler else 1
    x = 10 ** (-rng.uniform(8, 30) / 20) * gaussian(rng, antennas, length)
    for _ in range(paths):
        shifts = family.doppler * np.cos(2 * np.pi * rng.random((count, 1)))
        turned = sources * rotation(shifts, length)
        x += distinct_columns(rng, antennas, count) @ turned / np.sqrt(paths)
    return x.astype(np.complex64), sources, int(ports)


def true_sinr_db(subject, sources, y, latency):
    """For each port, that of the transmitter which it carries best."""
    sent = sources[:, : y.shape[1] - latency][:, -subject.judged :]
    return sinr_db(sent, y[:, -subject.judged :], 256).max(0)


def claims(rng, subject, family):
    """Rows of (locked, reported SINR, true SINR) for each port, at the end of a stream."""
    x, sources, ports = draw(rng, subject, family)
    separator = amlss.Separator(len(x), ports, method=subject.method, **subject.options)
    truth = true_sinr_db(subject, sources, separator.process(x), separator.latency)
    status = separator.status()
    return np.column_stack([status.locked, np.minimum(status.sinr_db, ENOUGH_DB), truth])


def overclaimed(rows):
    """For each port, whether it is locked with an SINR that is too high."""
    locked, reported, truth = rows.T
    return (locked > 0) & (reported > truth + TOLERANCE_DB)


def timid(rows):
    """For each good port, whether it is left unlocked."""
    locked, _, truth = rows.T
    return locked[truth > GOOD_DB] == 0
