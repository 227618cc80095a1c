"""Who is on the air in a simulated capture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .signals import Stream, carrier_offset, in_packets, transmitter

USUAL_SAMPLES_PER_SYMBOL = 4
# A line array tells angles apart poorly beyond this.
WIDEST_ANGLE_DEG = 60

PACKET_SENDERS = 8
# A short telemetry frame, or three symbols of OFDM.
PACKET_SYMBOLS = 256
# The share of all time that the packets would fill. At this peak of ALOHA, 63% of them collide.
OFFERED_LOAD = 0.5

BAND_SENDERS = 12
# Of the sample rate, clear of its edges. Some are shared, so that filters alone do not part them.
BAND_CHANNELS = np.linspace(-0.385, 0.385, 8)
# The widest signal then fills three quarters of a channel.
BAND_SAMPLES_PER_SYMBOL = (16, 24, 32, 64)
BAND_SIGNALS = ("qpsk", "fm", "16qam")


class Sender(NamedTuple):
    signal: str
    samples_per_symbol: int
    stream: Stream
    angle_deg: float
    carrier: float  # in cycles per sample
    gain_db: float = 0


def steady(
    rng: np.random.Generator, angles: Sequence[float] | None, signal: str | None, sps: int | None
) -> list[Sender]:
    """Sources that stay on one channel."""
    angles, signal = angles or (0, 20), signal or "qpsk"
    sps = sps or (1 if signal == "ofdm" else USUAL_SAMPLES_PER_SYMBOL)
    carriers = [carrier_offset(rng, signal, sps) for _ in angles]
    return [
        Sender(signal, sps, transmitter(rng, signal, sps), angle, carrier)
        for angle, carrier in zip(angles, carriers, strict=True)
    ]


def packets(
    rng: np.random.Generator, angles: Sequence[float] | None, signal: str | None, sps: int | None
) -> list[Sender]:
    """Senders on one channel that do not listen for each other."""
    senders = steady(rng, angles or _spread_out(PACKET_SENDERS), signal, sps)
    length, duty = PACKET_SYMBOLS * senders[0].samples_per_symbol, OFFERED_LOAD / len(senders)
    return [s._replace(stream=in_packets(rng, s.stream, length, duty)) for s in senders]


def band(
    rng: np.random.Generator, angles: Sequence[float] | None, signal: str | None, sps: int | None
) -> list[Sender]:
    """Narrow signals, each as strong over its symbol rate as a unit source is over the band."""
    angles = angles or _spread_out(BAND_SENDERS)
    centres = np.resize(rng.permutation(BAND_CHANNELS), len(angles))
    senders = []
    for index, (angle, centre) in enumerate(zip(angles, centres, strict=True)):
        kind = signal or BAND_SIGNALS[index % len(BAND_SIGNALS)]
        own = sps or int(rng.choice(BAND_SAMPLES_PER_SYMBOL))
        carrier = centre + carrier_offset(rng, kind, own)
        stream = transmitter(rng, kind, own)
        senders.append(Sender(kind, own, stream, angle, carrier, -10 * np.log10(own)))
    return senders


def _spread_out(count: int) -> list[float]:
    return np.linspace(-WIDEST_ANGLE_DEG, WIDEST_ANGLE_DEG, count).round().tolist()


SCENES = {"steady": steady, "packets": packets, "band": band}
