"""ADS-B messages with a true CRC, as aircraft send them and as a radio hears them."""

import numpy as np
from packet_scenes import MODE_S_PREAMBLE, Sent, Traffic, pulse_positions
from scenes import rotation
from scipy.signal import resample_poly

GENERATOR = 0x1FFF409


def message(rng, address):
    """An extended squitter of 112 bits, as a number."""
    head = ((0x8D << 24 | address) << 56 | 4 << 51 | int(rng.integers(1 << 48))) << 24
    rest = head
    for shift in range(87, -1, -1):
        rest ^= (rest >> shift + 24 & 1) * (GENERATOR << shift)
    return head | rest


def sky(rng, antennas, count=3000, per_second=3000, aircraft=40):
    """At 2.4 MS/s, on a circle of radius 0.4 wavelengths. Returns the traffic and its messages."""
    turns = np.subtract.outer(rng.random(aircraft), np.arange(antennas) / antennas)
    phases = (0.4 if antennas > 2 else 0.25) * np.cos(2 * np.pi * turns) + rng.random(antennas)
    columns = np.exp(2j * np.pi * phases) * 10 ** rng.uniform(0.75, 1.5, (aircraft, 1))
    offsets, length = rng.uniform(-0.02, 0.02, aircraft), int(count / per_second * 2.4e6)
    packets, messages = [], []
    for start in np.sort(rng.integers(1000, length - 1000, count)):
        sender = int(rng.integers(aircraft))
        messages.append(message(rng, 0x400000 + sender))
        bits = np.array(list(f"{messages[-1]:b}"), int)
        pulses = np.r_[MODE_S_PREAMBLE, pulse_positions(bits)].repeat(6).astype(float)
        samples = resample_poly(np.pad(pulses, (10 + rng.integers(5), 10)), 1, 5)
        samples = samples * rotation(offsets[sender], len(samples)) * np.exp(7j * rng.random())
        packets.append(Sent(int(start), samples, columns[sender], sender, offsets[sender]))
    return Traffic.of(rng, packets, length), messages
