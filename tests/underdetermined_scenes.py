"""Scenes with more sources than antennas."""

from pathlib import Path

import numpy as np
import pytest
from scenes import QPSK, normalised, pulse_shaped, rotation

THREE = (-35, 5, 45)
SPEECH = Path("/usr/share/codec2/raw")


def staggered_bands(rng, length, centres=(-0.2, 0, 0.2)):
    """Pulse-shaped QPSK whose bands each overlap their neighbours' by two fifths."""
    signals = [pulse_shaped(rng, QPSK, length) * rotation(centre, length) for centre in centres]
    return normalised(np.array(signals))


def voices(names=("kristoff", "vk5qi", "cq_ref"), length=40000):
    if not SPEECH.is_dir():
        pytest.skip("needs the speech of codec2-examples")
    rows = [np.fromfile(SPEECH / f"{name}.raw", "<i2")[:length] for name in names]
    return normalised(np.array(rows, float))


def on_two_sensors(rng, sources, snr_db, turn_deg=0, angles=(20, 80, 140)):
    """Real sources on turning columns, in Laplacian noise: x, the mixings and the variance."""
    length = sources.shape[1]
    turned = np.radians(np.add.outer(np.linspace(0, turn_deg, length), angles))
    mixing = np.stack([np.cos(turned), np.sin(turned)], axis=1)
    variance = len(sources) / 2 * 10 ** (-snr_db / 10)
    noise = rng.laplace(scale=np.sqrt(variance / 2), size=(2, length))
    return np.einsum("tan,nt->at", mixing, sources) + noise, mixing, variance
