"""Frequencies as people write them."""

import math

PREFIXES = ((1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz"), (1, "Hz"))


def in_hertz(frequency: float, resolution: float, sample_rate: float | None) -> str:
    """With the digits that `resolution` needs. With no sample rate, it is in cycles per sample."""
    scale, unit = next((p for p in PREFIXES if abs(frequency) >= p[0]), PREFIXES[-1])
    digits = max(math.ceil(-math.log10(resolution / scale)), 0) if resolution > 0 else 0
    return f"{frequency / scale:.{digits}f}" + (f" {unit}" if sample_rate not in (None, 1) else "")
