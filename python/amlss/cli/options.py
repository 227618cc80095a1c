"""The argument types and options that the subcommands share."""

import argparse
from collections.abc import Callable
from typing import Any


def whole(low: int, high: float = 2**62) -> Callable[[str], int]:
    """An argument type that also takes 1e6."""

    def number(text: str) -> int:
        value = float(text)
        if not low <= value <= high or value % 1:
            limit = f"from {low} to {high}" if high < 2**62 else f"of at least {low}"
            raise argparse.ArgumentTypeError(f"must be a whole number {limit}, not {text}")
        return int(value)

    return number


def add_overwrite(parser: Any) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
