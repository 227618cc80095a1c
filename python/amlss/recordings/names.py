"""File names as people and their systems write them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

Named = TypeVar("Named", str, Path)


def _split(name: str | Path) -> list[str]:
    """Text and numbers in turn."""
    return re.split(r"([0-9]+)", str(name).casefold())


def numbered_alike(names: Iterable[str | Path]) -> bool:
    """The names differ only in their numbers, letter case and spacing."""
    return len({re.sub(r"[\s_-]", "", "#".join(_split(name)[::2])) for name in names}) == 1


def in_antenna_order(names: Sequence[Named]) -> list[Named]:
    """Numbered names by their numbers, so that ch2 comes before ch10; others as they were given."""
    if not numbered_alike(names):
        return list(names)
    return sorted(names, key=lambda name: [int(number) for number in _split(name)[1::2]])


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """`wanted` if it is among `names`, or else one that differs from it only in letter case."""
    matches = [name for name in names if name.casefold() == wanted.casefold()]
    return wanted if wanted in matches else next(iter(matches), None)
