"""Conversions between a chance and its logit, with no library to import."""

import math


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def logit_of(chance: float, least: float) -> float:
    """The logit of a chance, which is first kept at least `least` away from 0 and 1."""
    chance = min(max(chance, least), 1 - least)
    return math.log(chance / (1 - chance))
