"""Text that was cut and joined from a raw reply, in which each character still knows where it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

NOWHERE = range(0)  # the place of a character that the reader wrote


@dataclass(frozen=True)
class Traced:
    """A text with, in `places`, the raw characters behind each of its own: several for an escape such as \\u00e9."""

    text: str = ""
    places: tuple[range, ...] = ()

    def __getitem__(self, part: slice) -> "Traced":
        return Traced(self.text[part], self.places[part])

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def raw(self) -> list[int]:
        return [position for place in self.places for position in place]

    @property
    def visible(self) -> list[int]:
        """The raw positions of all but its spaces."""
        pairs = zip(self.text, self.places, strict=True)
        return [position for character, place in pairs if not character.isspace() for position in place]

    def strip(self, characters: str | None = None) -> "Traced":
        start = len(self.text) - len(self.text.lstrip(characters))
        return self[start : len(self.text.rstrip(characters))]

    def split(self, separator: str) -> list["Traced"]:
        parts = self.text.split(separator)
        starts = accumulate((len(part) + len(separator) for part in parts), initial=0)
        return [self[start : start + len(part)] for start, part in zip(starts, parts, strict=False)]


@dataclass(frozen=True)
class Holder:
    """Markup that has no use without its words, such as a list marker, a box, or a comma in JSON.

    The raw characters at `markup` are deleted once all of those at `watched` are.
    """

    watched: Sequence[int]
    markup: Sequence[int]


def traced(raw: str, start: int, end: int) -> Traced:
    return Traced(raw[start:end], tuple(range(position, position + 1) for position in range(start, end)))


def written(text: str, place: range = NOWHERE) -> Traced:
    return Traced(text, (place,) * len(text))


def joined(parts: Iterable[Traced], separator: str = "") -> Traced:
    pieces = [piece for part in parts for piece in (written(separator), part)][1:]
    return Traced("".join(piece.text for piece in pieces), tuple(place for piece in pieces for place in piece.places))
