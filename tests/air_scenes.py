"""Families of random scenes for the default separator, and how much of each it delivers."""

from dataclasses import dataclass
from functools import partial

import air_signals as air
import numpy as np
from gnuradio import amlss
from gnuradio.amlss.metrics import oracle
from lock_scenes import distinct_columns
from scenes import QPSK, gaussian, mixed, normalised, rotation, sinr_db, waveforms
from scipy.optimize import linear_sum_assignment
from scipy.signal import hilbert, sawtooth, square

FORMS = ("stream", "record")
LENGTH = 32768
SIZES = ((2, 2), (3, 2), (4, 2), (3, 3), (4, 3), (6, 4))
KINDS = ("qpsk", "qam16", "shaped", "shaped_qam16", "fsk", "fm")
WHOLE_BAND = (0, 1)
# A source is delivered if its SINR is within this of the oracle's, or of what is plenty.
ALLOWED_LOSS_DB = 3
SAMPLES_PER_SYMBOL = (16, 25, 40, 64, 100, 160, 400, 1000)
SYMBOLS = 1200
TURN_GAP = 16


@dataclass
class Case:
    x: np.ndarray
    sources: np.ndarray
    oracle: np.ndarray
    bands: list | None = None  # each source's (centre, width), in which it is judged
    piece: int = 1024  # samples of that band for which a port's gain must hold
    plenty_db: float = 20
    first: int = 0  # the sample from which a record is judged

    def table_db(self, y, start):
        """Each source's SINR in each row of `y`."""
        sources, y = self.sources[:, start:], y[:, start:]
        if np.isrealobj(y):
            y = y - y.mean(1, keepdims=True)
        if self.bands is None:
            return sinr_db(sources, y, self.piece)
        tables = {
            band: sinr_db(air.in_band(sources, *band), air.in_band(y, *band), self.piece)
            for band in set(self.bands)
        }
        return np.array([tables[band][row] for row, band in enumerate(self.bands)])

    def losses_db(self, form):
        """For each source. A stream is judged on its second half, and a record whole."""
        antennas, length = self.x.shape
        if form == "stream":
            y, start = amlss.Separator(antennas, antennas).process(self.x), length // 2
        else:
            y, start = amlss.separate(self.x, antennas).sources, self.first
        table = self.table_db(y, start).clip(-30, self.plenty_db)
        best = np.diag(self.table_db(self.oracle, start)).clip(-30, self.plenty_db)
        return best - table[linear_sum_assignment(table, maximize=True)]


def received(rng, antennas, sources, snr_db=None, gains=1, **judging):
    sources = np.asarray(sources)
    snr_db = rng.uniform(15, 25) if snr_db is None else snr_db
    scene = mixed(rng, distinct_columns(rng, antennas, len(sources)) * gains, sources, snr_db)
    case = Case(scene.x, sources, scene.oracle, **judging)
    if case.bands:
        case.oracle = weights_in_bands(scene.mixing, snr_db, case.bands) @ scene.x
    return case


def weights_in_bands(mixing, snr_db, bands):
    """Each source's MMSE weights inside its own band, for bands that lie within one another."""
    widths = np.array(bands)[:, 1]
    return np.array(
        [oracle(mixing / np.maximum(widths, own) ** 0.5, snr_db)[k] for k, own in enumerate(widths)]
    )


def any_kinds(rng, count, length=LENGTH):
    return waveforms(rng, rng.choice(KINDS, count), length)


def ordinary(rng, snr_db=None):
    antennas, count = rng.choice(SIZES)
    return received(rng, antennas, any_kinds(rng, count), snr_db)


def narrow_scene(rng, sps, antennas, count, in_band_db, centre):
    sources = [air.narrow(rng, SYMBOLS, sps) for _ in range(count)]
    sources = np.array(sources) * rotation(centre, SYMBOLS * sps)
    snr_db = in_band_db - 10 * np.log10(sps)
    return received(rng, antennas, sources, snr_db, bands=[(centre, 1.2 / sps)] * count, piece=256)


def oversampled(rng, filtered=False):
    sps = rng.choice(SAMPLES_PER_SYMBOL)
    antennas, count = rng.choice(SIZES[: 2 if sps > 100 else -1])
    centre = 0 if filtered else rng.uniform(-0.4, 0.4)
    case = narrow_scene(rng, sps, antennas, count, rng.uniform(15, 25), centre)
    if filtered:
        rows = case.x, case.sources, case.oracle
        case.x, case.sources, case.oracle = (air.lowpass(each, 2.5 / sps) for each in rows)
    return case


def buried(rng):
    """One signal 8 to 14 dB below the whole band's noise, and 12 dB above that of its own."""
    return narrow_scene(rng, rng.choice([100, 200, 400]), rng.integers(2, 4), 1, 12, rng.random())


def buried_beside_wide(rng):
    sps, centre = rng.choice([100, 160]), rng.random()
    length = SYMBOLS * sps
    sources = [air.narrow(rng, SYMBOLS, sps) * rotation(centre, length), *any_kinds(rng, 1, length)]
    bands, gains = [(centre, 1.2 / sps), WHOLE_BAND], [np.sqrt(20 / sps), 5]
    return received(rng, rng.integers(3, 5), sources, 0, gains, bands=bands, piece=256)


def changing_load(rng):
    antennas, count = rng.choice(SIZES)
    levels = [
        air.spells(rng, rng.permutation([1, 0.5, 0.1]), 2 * LENGTH, 500, 3000) for _ in range(count)
    ]
    return received(rng, antennas, normalised(levels * gaussian(rng, count, 2 * LENGTH)))


def in_turns(rng, antennas, count, length):
    """The case, and its turns."""
    turns, sending = air.turns(rng, count, length, TURN_GAP), np.zeros((count, length))
    for transmitter, start, stop in turns:
        sending[transmitter, start:stop] = 1
    kinds = [rng.choice(["gaussian", "qpsk", "shaped", "fsk"])] * count
    return received(rng, antennas, sending * waveforms(rng, kinds, length)), turns


def taking_turns(rng):
    return in_turns(rng, *rng.choice(SIZES), 2 * LENGTH)[0]


def amplitude_keying(rng):
    """One gain must fit many dips, so a port that flattens them fails."""
    levels = air.spells(rng, [1, rng.uniform(0.1, 0.6)], 2 * LENGTH, 300, 4000)
    keyed = normalised(levels * rotation(rng.uniform(0.02, 0.98), 2 * LENGTH))
    sources = [keyed, *any_kinds(rng, 1, 2 * LENGTH)]
    return received(rng, rng.integers(2, 5), sources, 25, piece=16384)


def one_numerology(rng):
    (antennas, count), size = rng.choice(SIZES), rng.choice([64, 128, 256, 512])
    prefix = size // rng.choice([4, 8])
    slots = rng.permutation(count) + rng.uniform(0, 0.4, count) + rng.random()
    starts = (slots * (size + prefix) / count).astype(int)
    return received(rng, antennas, [air.ofdm(rng, 2 * LENGTH, size, prefix, at) for at in starts])


def coloured_gaussians(rng):
    antennas, count = rng.choice(SIZES)
    centres = rng.random() + np.arange(count) * rng.uniform(0.1, 1 / count)
    sources = [air.resonant(rng, LENGTH, centre, rng.uniform(0.5, 0.9)) for centre in centres]
    return received(rng, antennas, sources)


def fading(rng, per_symbol, snr_db=18, sizes=((3, 2), (4, 2))):
    (antennas, count), (kind, sps) = (
        rng.choice(sizes),
        [("qpsk", 1), ("shaped", 4)][rng.integers(2)],
    )
    length = 8192 * sps
    gains = air.rayleigh(rng, per_symbol / sps, length, antennas, count)
    scene = mixed(rng, gains, waveforms(rng, [kind] * count, length), snr_db)
    piece = sps * np.clip(round(0.032 / per_symbol), 8, 32)  # in which the phase hardly turns
    return Case(scene.x, scene.sources, scene.oracle, piece=piece, plenty_db=15)


def keyed_voices(rng):
    offsets = rng.uniform(-400, 0) + np.array([0, rng.uniform(150, 600)])
    return received(rng, rng.integers(2, 5), [air.keyed_fm(rng, 3 * LENGTH, hz) for hz in offsets])


def noiseless(rng):
    case = ordinary(rng, 200)
    case.plenty_db = 30
    return case


def toy(rng):
    """A sine, a square wave and a sawtooth, real and with means, on three or four sensors."""
    length = rng.choice([2000, 8000, 20000])
    cycles = np.array([20, 33, 53]) * rng.uniform(0.95, 1.05, 3)
    phases = 2 * np.pi * (np.outer(cycles, np.arange(length) / length) + rng.random((3, 1)))
    waves = np.array([np.sin(phases[0]), square(phases[1]), sawtooth(phases[2])])
    mixing = np.eye(rng.integers(3, 5), 3)
    mixing += rng.uniform(0.1, 0.6, mixing.shape)
    x = mixing @ (waves + rng.uniform(0, 4, (3, 1)))
    x += rng.choice([0, 0.02]) * rng.normal(size=x.shape)
    return Case(x, waves, np.linalg.pinv(mixing) @ x, piece=length, plenty_db=18)


def mirrored_antenna(rng):
    """An added antenna has I and Q swapped. The oracle does without it."""
    case = received(rng, 4, any_kinds(rng, 2))
    mixing = np.linalg.lstsq(case.sources.T, case.x.T, rcond=None)[0].T
    good = mixed(rng, mixing[:3], case.sources, 20)
    mirrored = 1j * mixed(rng, mixing, case.sources, 20).x[3].conj()
    return Case(np.insert(good.x, rng.integers(4), mirrored, 0), case.sources, good.oracle)


def beside_a_link(rng, draw, gain_db=0):
    sources = [normalised(draw(rng, LENGTH)), *any_kinds(rng, 1)]
    return received(rng, rng.integers(2, 5), sources, gains=[10 ** (gain_db / 20), 1])


def radar(rng, length):
    width = rng.integers(10, 100)
    return air.chirps(rng, length) * (np.arange(length) % rng.integers(1000, 3000) < width)


def two_of(rng, kind):
    return received(rng, rng.integers(2, 5), waveforms(rng, [kind] * 2, LENGTH))


def several(rng, draw):
    antennas, count = rng.choice(SIZES)
    sources = np.array([draw(rng, 2 * LENGTH) for _ in range(count)])
    return received(rng, antennas, normalised(sources))


def sideband_voices(rng):
    voices = [hilbert(air.speech(rng, 3 * LENGTH)) for _ in range(2)]
    return received(rng, rng.integers(2, 5), normalised(np.array(voices)))


def at_the_noise(rng):
    return received(rng, 4, any_kinds(rng, 2), 0)


def looped(rng):
    antennas, count = rng.choice(SIZES)
    loops = [np.resize(rng.choice(QPSK, rng.integers(100, 1000)), LENGTH) for _ in range(count)]
    return received(rng, antennas, loops)


def one_preamble(rng):
    """Two transmitters start with the same symbols, which makes them one signal for a while."""
    sources = waveforms(rng, [rng.choice(KINDS)] * 2, LENGTH)
    shared = int(2 ** rng.uniform(6, 12))
    sources[1, :shared] = sources[0, :shared]
    return received(rng, rng.integers(2, 6), sources, first=shared + 1024)


def cheap_receivers(rng):
    """Each has its own gain, a DC offset, and eight bits."""
    case = ordinary(rng)
    x = (case.x + gaussian(rng, len(case.x), 1)) * rng.uniform(8, 24, (len(case.x), 1))
    case.x = x.real.round().clip(-128, 127) + 1j * x.imag.round().clip(-128, 127)
    return case


def shared_gain_control(rng):
    """All antennas step together by up to 12 dB."""
    case = ordinary(rng)
    gain = air.spells(rng, 10 ** rng.uniform(-0.6, 0, 8), LENGTH, 4, 10)[: LENGTH // 1024]
    case.x = case.x * np.repeat(gain, 1024)
    return case


FAMILIES = {
    "oversampled": oversampled,
    "oversampled and filtered": partial(oversampled, filtered=True),
    "buried": buried,
    "buried beside a wide one": buried_beside_wide,
    "changing load": changing_load,
    "taking turns": taking_turns,
    "amplitude keying": amplitude_keying,
    "OFDM of one numerology": one_numerology,
    "coloured Gaussians": coloured_gaussians,
    "fading of 0.0001": partial(fading, per_symbol=1e-4),
    "fading of 0.001": partial(fading, per_symbol=1e-3),
    "fading of 0.0004 at 30 dB": partial(fading, per_symbol=4e-4, snr_db=30),
    "keyed FM near 0 Hz": keyed_voices,
    "no noise": noiseless,
    "toy with means": toy,
    "mirrored antenna": mirrored_antenna,
    "beside chirps": partial(beside_a_link, draw=air.chirps, gain_db=20),
    "beside a hopper": partial(beside_a_link, draw=air.hopping, gain_db=10),
    "beside radar pulses": partial(beside_a_link, draw=radar, gain_db=10),
    "beside a jammer 50 dB up": partial(beside_a_link, draw=gaussian, gain_db=50),
    "BPSK on one carrier": partial(two_of, kind="bpsk"),
    "AM": partial(two_of, kind="am"),
    "LoRa": partial(several, draw=air.lora),
    "Morse": partial(several, draw=air.morse),
    "WiFi packets": partial(several, draw=air.wifi),
    "sideband voices": sideband_voices,
    "at the noise": at_the_noise,
    "looped symbols": looped,
    "one preamble": one_preamble,
    "cheap receivers": cheap_receivers,
    "shared gain control": shared_gain_control,
}


def shares_delivered(rng, family, scenes):
    """For each form, the share of each scene's sources that it delivers."""
    cases = (FAMILIES[family](rng) for _ in range(scenes))
    shares = [[np.mean(c.losses_db(form) <= ALLOWED_LOSS_DB) for form in FORMS] for c in cases]
    return dict(zip(FORMS, np.transpose(shares), strict=True))
