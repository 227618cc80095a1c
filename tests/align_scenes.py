"""Families of random scenes for the aligner, with the antennas in step."""

import numpy as np
from scenes import QPSK, WAVEFORMS, gaussian, mixed, normalised, pulse_shaped, rotation, waveforms

LENGTH = 32768
SIZES = [(2, 1), (2, 2), (3, 2), (3, 3), (4, 2), (4, 3), (4, 4), (6, 3), (8, 4)]


def low_passed(x, width):
    """Keeps `width` cycles per sample about 0 Hz, with steep edges."""
    response = 1 / (1 + (2 * np.fft.fftfreq(x.shape[-1]) / width) ** 16)
    return np.fft.ifft(response * np.fft.fft(x))


def looped(rng, count):
    periods = rng.choice([31, 64, 100, 256, 511, 1000, 2048], rng.choice([1, count]))
    loops = [rng.choice(QPSK, period) for period in np.resize(periods, count)]
    carriers = rng.uniform(-0.03, 0.03, (count, 1)) * rng.choice([0.01, 1])
    return np.array([np.resize(loop, LENGTH) for loop in loops]) * rotation(carriers, LENGTH)


def narrow(rng, count):
    sps = int(2 ** rng.uniform(3, 9))
    carriers = rng.uniform(-1, 1, (count, 1)) * rng.choice([0, 1 / sps, 0.4])
    shaped = [pulse_shaped(rng, QPSK, LENGTH, sps) for _ in range(count)]
    return np.array(shaped) * rotation(carriers, LENGTH)


def tones(rng, count):
    frequencies = rng.uniform(-0.45, 0.45, (count, rng.integers(1, 9), 1))
    return (rotation(frequencies, LENGTH) * gaussian(rng, *frequencies.shape)).sum(1)


def ofdm(rng, count):
    size = rng.choice([64, 256, 1024])
    prefix = size // rng.choice([4, 8])
    symbols = rng.choice(QPSK, (count, LENGTH // size + 2, size))
    bodies = np.fft.ifft(symbols * (abs(np.fft.fftfreq(size)) < 0.4))
    streams = np.concatenate([bodies[..., -prefix:], bodies], axis=-1).reshape(count, -1)
    starts = [stream[rng.integers(size) :][:LENGTH] for stream in streams]
    return np.array(starts) * rotation(rng.uniform(-0.3, 0.3, (count, 1)) / size, LENGTH)


def ordinary(rng, count):
    return waveforms(rng, rng.choice(list(WAVEFORMS), count), LENGTH)


def wide(rng, count):
    return waveforms(rng, rng.choice(["qpsk", "shaped", "qam16", "gaussian"], count), LENGTH)


def received(sources, sizes=SIZES):
    def draw(rng):
        antennas, count = rng.choice(sizes)
        mixing = gaussian(rng, antennas, count) * 10 ** rng.uniform(-0.3, 0, count)
        return mixed(rng, mixing, normalised(sources(rng, count)), rng.uniform(8, 30)).x

    return draw


def filtered(draw):
    return lambda rng: low_passed(draw(rng), 2 ** rng.uniform(-8, -2))


def noise(rng):
    return gaussian(rng, rng.choice(SIZES)[0], LENGTH)


IN_STEP = {
    "looped": received(looped),
    "narrow": received(narrow),
    "tones": received(tones),
    "OFDM": received(ofdm),
    "ordinary": received(ordinary),
    "more sources than antennas": received(ordinary, [(2, 3), (3, 4), (4, 6)]),
    "filtered signals": filtered(received(wide)),
    "filtered noise": filtered(noise),
    "noise": noise,
}
