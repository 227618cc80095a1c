"""Pass 10^10 samples through the separator. Fails on drift in level, loss, speed or memory."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from endurance import endure

looks = []
for look in endure(10**10):
    print(
        f"{look.samples:.2e} samples: level {look.level:.3f}, loss {look.loss_db:.3f} dB, "
        f"{look.rate:.0f} MS/s, {look.memory_mb:.0f} MB, {look.events} events",
        flush=True,
    )
    looks.append(look)
second, last = looks[1], looks[-1]
steady = (
    all(abs(look.level - 1) < 0.03 and look.loss_db < 0.1 and not look.events for look in looks[1:])
    and last.rate > 0.7 * second.rate
    and last.memory_mb < second.memory_mb + 2
)
sys.exit(0 if steady else "The separator drifted.")
