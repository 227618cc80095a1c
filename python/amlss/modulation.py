"""Constellations by name, of unit power, and the usual pulse."""

import numpy as np

# The root-raised-cosine pulse of GNU Radio's own modulator: its span, and its default roll-off.
PULSE_SYMBOLS = 11
EXCESS_BANDWIDTH = 0.35

_LEVELS = np.array([-3, -1, 3, 1]) / np.sqrt(10)

# Point k carries the bits of k, and neighbours differ in one bit.
CONSTELLATIONS = {
    "bpsk": np.array([-1, 1], complex),
    "qpsk": np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j]) / np.sqrt(2),
    "8psk": np.exp(0.25j * np.pi * np.array([0, 1, 3, 2, 7, 6, 4, 5])),
    "16qam": np.add.outer(1j * _LEVELS, _LEVELS).ravel(),
}
