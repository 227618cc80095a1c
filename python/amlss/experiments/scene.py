"""The scene that a sweep varies, and one random draw of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import amlss_python, signals
from ..modulation import PULSE_SYMBOLS

# Gains change by a radian in 0.22 / Doppler symbols. A line over this much is then good to -45 dB.
PIECE_TIMES_DOPPLER = 0.064
# Symbols. A line would fit much of whatever a shorter piece holds.
SHORTEST_PIECE = 16
# Symbols. It absorbs 0.2% of the error, and follows any carrier offset.
LONGEST_PIECE = 1024
# Symbols, for flaws that are not known here; as in scorer_c.
USUAL_PIECE = 128
# Cycles per symbol. Beyond it, a line over the shortest piece errs by more than -25 dB.
FASTEST_DOPPLER = 0.01
# Samples. Each worker holds several copies of a record for each antenna.
LONGEST_RECORD = 10**7


@dataclass(frozen=True)
class Scene:
    """Sources on a half-wavelength line. The defaults are the AMLSS paper's, with a few errors."""

    signals: str | Sequence[str] = "qpsk"  # for each source, or one for all
    angles_deg: Sequence[float] = (0, 20)
    antennas: int = 4
    snr_db: float = 5  # of the first source at one antenna
    near_far_db: float = 0  # by which the others are stronger
    doppler: float | None = None  # in cycles per symbol; None for no fading
    k_factor: float = 0
    spread_deg: float = np.inf
    samples: int = 20_000
    samples_per_symbol: int = 1
    configure: Callable[[amlss_python.Channel], None] | None = None  # adds any other flaws

    def kinds(self) -> list[str]:
        kinds = [self.signals] if isinstance(self.signals, str) else list(self.signals)
        return kinds * len(self.angles_deg) if len(kinds) == 1 else kinds

    def check(self) -> None:
        """Raises a ValueError that names what is wrong."""
        count, sps = len(self.angles_deg), self.samples_per_symbol
        if len(self.kinds()) != count or not set(self.kinds()) <= set(signals.SIGNALS):
            raise ValueError(
                f"signals must be one for all or one for each of the {count} angles, from "
                f"{', '.join(signals.SIGNALS)}; not {self.signals}"
            )
        if not 1 <= sps <= 64:
            raise ValueError(f"samples_per_symbol must be from 1 to 64, not {sps}")
        shortest = 2 * PULSE_SYMBOLS * sps if sps > 1 else SHORTEST_PIECE
        shortest = max(shortest, self.antennas, count)
        if not shortest <= self.samples <= LONGEST_RECORD:
            raise ValueError(
                f"samples must be from {shortest} to {LONGEST_RECORD}, not {self.samples}"
            )
        if self.doppler is not None and not 0 <= self.doppler <= FASTEST_DOPPLER:
            raise ValueError(
                f"doppler must be from 0 to {FASTEST_DOPPLER} cycles per symbol, not "
                f"{self.doppler}: divide hertz by the symbol rate"
            )
        if self.doppler is None and (self.k_factor or self.spread_deg != np.inf):
            raise ValueError("a K factor or a spread needs fading: give a Doppler")
        self._channel(np.random.default_rng(0))

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What was sent, what the antennas heard, and the oracle's outputs."""
        channel = self._channel(rng)
        sources = [
            signals.transmitter(
                np.random.default_rng(rng.integers(2**63)), kind, self.samples_per_symbol
            )
            for kind in self.kinds()
        ]
        sent = np.array([source.take(self.samples) for source in sources])
        outputs = channel.process(sent)
        return sent, outputs[: self.antennas], outputs[self.antennas :]

    def piece(self) -> int | None:
        """The symbols over which an output's gain is a line; None if it is constant."""
        if self.doppler:
            return int(np.clip(PIECE_TIMES_DOPPLER / self.doppler, SHORTEST_PIECE, LONGEST_PIECE))
        if self.configure:
            return USUAL_PIECE
        turns = any(signals.has_own_carrier(k, self.samples_per_symbol) for k in self.kinds())
        return LONGEST_PIECE if turns else None

    def _channel(self, rng: np.random.Generator) -> amlss_python.Channel:
        count, sps = len(self.angles_deg), self.samples_per_symbol
        seed = int(rng.integers(2**63))
        channel = amlss_python.Channel(
            self.antennas, list(self.angles_deg), self.snr_db, seed=seed, oracle=True
        )
        channel.set_source_gains_db([0] + [self.near_far_db] * (count - 1))
        channel.set_carrier_offsets([signals.carrier_offset(rng, k, sps) for k in self.kinds()])
        if self.doppler is not None:
            channel.set_fading([self.doppler / sps], [self.k_factor], [self.spread_deg])
        if self.configure:
            self.configure(channel)
        return channel
