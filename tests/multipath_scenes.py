"""Transmitters that each antenna hears through its own echoes, and how well they come out."""

import numpy as np
from flowgraphs import stream
from gnuradio import channels
from scenes import QPSK, gaussian, normalised, own_carrier, pulse_shaped

LENGTH = 1 << 16


def ofdm(rng, length=LENGTH, size=64, prefix=16, start=0):
    bins = rng.choice(QPSK, (length // size + 2, size)) * (abs(np.fft.fftfreq(size)) < 0.41)
    body = np.fft.ifft(bins)
    samples = np.hstack([body[:, -prefix:], body]).ravel()[int(start * (size + prefix)) :][:length]
    return own_carrier(rng, normalised(samples), 0.1 / size)


def shaped(rng, length=LENGTH):
    return own_carrier(rng, normalised(pulse_shaped(rng, QPSK, length, 2)))


PAIRS = {
    "pulse-shaped": lambda rng: [shaped(rng), shaped(rng)],
    "OFDM": lambda rng: [ofdm(rng), ofdm(rng, start=rng.uniform(0.3, 0.7))],
    "OFDM under a jammer": lambda rng: [ofdm(rng), 10 * gaussian(rng, LENGTH)],
}


def echoed(rng, antennas, sent):
    """Six paths, each 2 dB below the last. The SNR is 20 dB."""
    taps = gaussian(rng, antennas, len(sent), 6) * normalised(0.8 ** np.arange(6)) / 6**0.5
    length = len(sent[0])
    x = np.fft.ifft((np.fft.fft(taps, length) * np.fft.fft(sent)).sum(1))
    return x + 0.1 * gaussian(rng, antennas, length)


def faded(rng, antennas, sent, doppler):
    """Through GNU Radio's own fading channel, with three paths."""

    def path(signal):
        seed = int(rng.integers(1, 1 << 20))
        model = channels.selective_fading_model(
            8, doppler, False, 4, seed, [0, 1.3, 3.1], [1, 0.6, 0.35], 8
        )
        return stream(model, signal[None], 1)[0]

    x = np.array([sum(map(path, sent)) for _ in range(antennas)])
    return x + 0.1 * gaussian(rng, *x.shape)


def sinrs_db(source, y, piece=1024, first=LENGTH // 2):
    """Each port's, from `first` on. A receiver may filter it, and follow a drift within a piece."""
    errors = []
    for at in range(first, len(source) - 2 * piece, 4 * piece):
        copies = np.array([source[at - lag :][:piece] for lag in range(-16, 24)])
        basis = np.linalg.qr(np.vstack([copies, copies * np.linspace(-1, 1, piece)]).T)[0]
        out = y[:, at : at + piece].astype(complex)
        wanted = np.sum(abs(out @ basis.conj()) ** 2, axis=1) / (
            np.sum(abs(out) ** 2, axis=1) + 1e-30
        )
        errors.append((1 - wanted) / (1 - basis.shape[1] / piece))
    error = np.mean(errors, axis=0).clip(1e-6, 0.999)
    return 10 * np.log10(1 / error - 1)


def worst_db(sent, y, **options):
    return min(sinrs_db(source, y, **options).max() for source in sent)
