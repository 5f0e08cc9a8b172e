"""Colour words, and which of them an image's pixels bear out."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from core.english.answers import plain_words
from core.models.roles import Box

# Each word, and the basic colours that people may call by it.
COLOURS = {
    **{name: {name} for name in ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")},
    "black": {"black"},
    "white": {"white"},
    "gray": {"gray"},
    "grey": {"gray"},
    "silver": {"gray", "white"},
    "gold": {"yellow", "orange", "brown"},
    "golden": {"yellow", "orange", "brown"},
    "tan": {"brown"},
    "beige": {"brown", "white"},
    "maroon": {"red", "brown"},
    "navy": {"blue"},
    "teal": {"blue", "green"},
    "turquoise": {"blue", "green"},
    "violet": {"purple"},
}
# Where each hue ends on the colour wheel, in degrees.
HUES = {"red": 15, "orange": 42, "yellow": 68, "green": 170, "blue": 258, "purple": 305, "pink": 342}
SAMPLE_SIDE = 128  # pixels
WHOLE_IMAGE = [0.0, 0.0, 1.0, 1.0]


def colours_in(text: str) -> list[str]:
    """The colour words of a text, as in "red-brick" and "Red."."""
    return list(dict.fromkeys(word for word in plain_words(text) if word in COLOURS))


def overlap(one: str, other: str) -> bool:
    """Whether two descriptions could be of one colour."""
    return bool(_basic(one) & _basic(other))


def share_of(colour: str, image: Image, boxes: Sequence[Box]) -> float:
    """The most of any one box that could be called by `colour`. With no box, it is of the whole image."""
    regions = [box["edges"] for box in boxes] or [WHOLE_IMAGE]
    return max(_share(colour, image, edges) for edges in regions)


def _share(colour: str, image: Image, edges: Sequence[float]) -> float:
    left, top, right, bottom = edges
    region = (left * image.width, top * image.height, right * image.width, bottom * image.height)
    sample = image.resize((SAMPLE_SIDE, SAMPLE_SIDE), box=region).convert("HSV")
    hue, saturation, value = np.asarray(sample).reshape(-1, 3).T / 255
    names = np.array([*HUES, "red"])[np.searchsorted(list(HUES.values()), 360 * hue)]
    is_coloured = (saturation > 0.2) & (value > 0.15)
    # A pixel may go by two names, since light and shade change what a colour looks like.
    matches = {name: is_coloured & (names == name) for name in HUES}
    matches["brown"] = (matches["orange"] | matches["red"] | matches["yellow"]) & (value < 0.8)
    matches["pink"] |= matches["red"] & (saturation < 0.5) & (value > 0.6)
    matches["red"] &= saturation > 0.45
    matches["orange"] &= saturation > 0.45
    matches["black"] = value < 0.28
    matches["white"] = (saturation < 0.25) & (value > 0.62)
    matches["gray"] = (saturation < 0.2) & (value > 0.22) & (value < 0.8)
    return float(np.any([matches[name] for name in _basic(colour)], axis=0).mean())


def _basic(text: str) -> set[str]:
    return {name for word in colours_in(text) for name in COLOURS[word]}
