"""File names as people and their systems write them."""

import re
from collections.abc import Iterable, Sequence
from itertools import permutations, zip_longest
from pathlib import Path
from typing import TypeVar

Named = TypeVar("Named", str, Path)
# What people call the two halves of a complex sample.
HALVES = (("i", "q"), ("re", "im"), ("real", "imag"))


def _split(name: str | Path) -> list[str]:
    """Text and numbers in turn."""
    return re.split(r"([0-9]+)", str(name).casefold())


def numbered_alike(names: Iterable[str | Path]) -> bool:
    """The names differ only in their numbers, letter case and spacing."""
    return len({re.sub(r"[\s_-]", "", "#".join(_split(name)[::2])) for name in names}) == 1


def in_numeric_order(names: Sequence[Named]) -> list[Named]:
    """Numbered names by their numbers, so that ch2 comes before ch10; others as they were given."""
    if not numbered_alike(names):
        return list(names)
    return sorted(names, key=lambda name: [int(number) for number in _split(name)[1::2]])


def as_i_and_q(names: Sequence[str]) -> tuple[str, str] | None:
    """Two names such as rx_Q and rx_I, or dataRe and dataIm, with that of I first."""
    for i, q in permutations(names) if len(names) == 2 else ():
        differing = [(a, b) for a, b in zip_longest(_words(i), _words(q)) if a != b]
        if len(differing) == 1 and differing[0] in HALVES:
            return i, q
    return None


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", name)]


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """`wanted` if it is among `names`, or else one that differs from it only in letter case."""
    matches = [name for name in names if name.casefold() == wanted.casefold()]
    return wanted if wanted in matches else next(iter(matches), None)
