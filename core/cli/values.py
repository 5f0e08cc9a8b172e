"""Read the value of an option. Each error ends argparse's sentence, "argument --name: …"."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress

from core.rows import column_name


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        with suppress(ValueError):
            if least <= int(text) <= most:
                return int(text)
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")

    return read


def number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number")


def condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return column_name(column), value.strip()


positive = whole_number(1, 10**6)
tokens = whole_number(1, 4096)
seed = whole_number(0, 2**32 - 1)
