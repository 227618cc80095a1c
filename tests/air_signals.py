"""Waveforms, traffic and channels as they are on the air."""

import numpy as np
from scenes import QAM16, QPSK, gaussian, held, normalised, pulse_shaped, rotation
from scipy import fft
from scipy.signal import butter, lfilter, resample, resample_poly, sosfilt

BASE_SPS = 4
VOICE_RATE = 48e3


def lowpass(x, width):
    """A channel filter that passes `width` cycles per sample about 0 Hz."""
    return sosfilt(butter(8, width, output="sos"), x)


def narrow(rng, symbols, sps):
    """QPSK, 16-QAM or MSK of unit power, with a small carrier offset."""
    length, points = BASE_SPS * symbols, [QPSK, QAM16, None][rng.integers(3)]
    if points is None:
        base = np.exp(0.5j * np.pi / BASE_SPS * np.cumsum(held(rng, [-1, 1], length, BASE_SPS)))
    else:
        base = pulse_shaped(rng, points, length, BASE_SPS)
    base = normalised(base) * rotation(rng.uniform(-0.004, 0.004), length)
    return resample(base.astype(np.complex64), symbols * sps)


def in_band(signals, centre, width):
    """What a receiver of that band sees, at its own rate."""
    length = signals.shape[-1]
    count = max(round(width * length), 1)
    bins = round(centre * length) + fft.ifftshift(np.arange(count) - count // 2)
    return fft.ifft(fft.fft(signals)[..., bins % length]).astype(complex)


def ofdm(rng, length, size, prefix, start):
    """16-QAM on three quarters of the subcarriers. A symbol begins at `start`."""
    grid = rng.choice(QAM16, (length // size + 2, size))
    grid[:, abs(fft.fftfreq(size)) > 0.375] = grid[:, 0] = 0
    bodies = fft.ifft(grid)
    samples = np.roll(np.hstack([bodies[:, -prefix:], bodies]).ravel(), start)[:length]
    return normalised(samples) * rotation(rng.uniform(-0.05, 0.05) / size, length)


def resonant(rng, length, centre, radius):
    """Gaussian noise with one broad peak."""
    pole = radius * np.exp(2j * np.pi * centre)
    return normalised(lfilter([1], [1, -pole], gaussian(rng, length)))


def spells(rng, values, length, shortest, longest):
    """The values in turn, again and again, each for a random time."""
    durations = rng.integers(shortest, longest, length // shortest + 1)
    return np.repeat(np.resize(values, len(durations)), durations)[:length]


def turns(rng, count, length, gap):
    """Rows of (transmitter, start, stop), in rounds of random order."""
    order = np.concatenate([rng.permutation(count) for _ in range(length // 2000)])
    edges = np.cumsum([0, *rng.integers(2000, 5000, len(order))])
    rows = np.column_stack([order, edges[:-1], np.minimum(edges[1:] - gap, length)])
    return rows[rows[:, 1] < length]


def speech(rng, length):
    """Telephone-band noise in words and pauses, with a peak of 1."""
    band = butter(3, [300, 3000], "bandpass", fs=VOICE_RATE, output="sos")
    words = lfilter([0.005], [1, -0.995], spells(rng, [1, 0, 0.4, 0], length, 1500, 7000))
    sound = sosfilt(band, rng.normal(size=length)) * words
    return sound / abs(sound).max()


def keyed_fm(rng, length, offset_hz):
    hertz = offset_hz + rng.uniform(1500, 5000) * speech(rng, length)
    pressed = spells(rng, [1, 1, 0], length, 6000, 14000)
    return pressed * np.exp(2j * np.pi * np.cumsum(hertz) / VOICE_RATE)


def chirps(rng, length):
    period, sweep = rng.integers(100, 3000), rng.uniform(0.1, 0.8) * rng.choice([-1, 1])
    ramp = (np.arange(length) + rng.integers(period)) % period / period - 0.5
    return np.exp(2j * np.pi * np.cumsum(sweep * ramp))


def hopping(rng, length):
    """FSK that hops over most of the band."""
    channel = held(rng, np.linspace(-0.4, 0.4, 41), length, rng.integers(300, 4000))
    return np.exp(2j * np.pi * np.cumsum(channel + held(rng, [-0.01, 0.01], length, 25)))


def rayleigh(rng, doppler, length, *shape):
    """Independent gains (length, *shape) by Clarke's model. `doppler` is in cycles per sample."""
    paths, step = 16, 16
    shifts = doppler * np.cos(2 * np.pi * rng.random((*shape, paths)))
    times = np.arange(0, length + step, step)
    waves = np.exp(2j * np.pi * np.multiply.outer(times, shifts)) * gaussian(rng, *shape, paths)
    knots = waves.sum(-1) / np.sqrt(paths)
    index, part = np.divmod(np.arange(length), step)
    return knots[index] + (np.diff(knots, axis=0)[index].T * part / step).T


def lora(rng, length):
    """Chirps that start anywhere in the band, at two samples a chip."""
    chips = 2 ** rng.integers(7, 11)
    steps = (np.arange(chips) + rng.integers(chips, size=(length // chips, 1))) % chips
    chirped = np.exp(2j * np.pi * np.cumsum(steps.ravel() / chips - 0.5))
    return resample_poly(chirped, 2, 1)[rng.integers(chips) :][:length]


def morse(rng, length):
    keyed = lowpass(1.0 * spells(rng, [1, 0], length, 400, 1500), 0.02)
    return keyed * rotation(rng.uniform(-0.02, 0.02), length)


def wifi(rng, length):
    """OFDM packets of any length, all with one preamble."""
    preamble, parts = np.tile(np.exp(1j * np.pi * np.arange(16) ** 2 / 16), 20), []
    while sum(map(len, parts)) < length:
        payload = ofdm(rng, 80 * rng.choice([3, 10, 40, 100]), 64, 16, 0)
        parts += [np.zeros(200 + int(rng.exponential(2000))), preamble, payload]
    return np.concatenate(parts)[:length] * rotation(rng.uniform(-0.002, 0.002), length)
