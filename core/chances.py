"""Between a chance and its logit, with no library to import."""

import math


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def logit_of(chance: float, least: float) -> float:
    """A chance that is nearer than `least` to 0 or 1 says no more."""
    chance = min(max(chance, least), 1 - least)
    return math.log(chance / (1 - chance))
