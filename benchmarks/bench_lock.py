"""How often a lock is false, or missing, in the printed rules and with too few antennas."""

from collections.abc import Iterator

import numpy as np
from lock_scenes import FAMILIES, SUBJECTS, SUITED, claims, overclaimed, timid
from timing import Row

SCENES = 100


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for method, subject in SUBJECTS.items():
        for name, family in FAMILIES.items():
            rows = np.vstack([claims(rng, subject, family) for _ in range(SCENES)])
            yield Row(f"{method}, {name}: false locks", 100 * overclaimed(rows).mean(), "%")
            if name in SUITED:
                yield Row("  good ports left unlocked", 100 * timid(rows).mean(), "%")
