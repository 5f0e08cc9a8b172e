"""The geometry of the chart: for each group, two bars with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.claims import Verdict
from core.render.report.groups import Group, Share

MOST_GROUPS = 12  # more would not be legible on a slide
LONGEST_NAME = 32  # characters
AXES = {5: 1, 10: 2, 20: 5, 30: 10, 40: 10, 50: 10, 60: 20, 80: 20, 100: 25}
"""Where the axis may end, and the step between its ticks, in percent."""


@dataclass(frozen=True)
class Bar:
    """The lengths of a bar and of its interval's ends, as parts of the axis."""

    verdict: str
    share: float
    length: float
    low: float
    high: float


@dataclass(frozen=True)
class Band:
    """A group's place in a panel. It has no bars if there was nothing to count."""

    name: str
    size: int
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Plot:
    """The shares of claims, or of answers."""

    unit: str
    ticks: Sequence[int]
    """In percent, from 0 to the end of the axis."""
    bands: Sequence[Band]


def panels_of(groups: Sequence[Group]) -> list[Plot]:
    """The first groups' claims, and their answers."""
    shown = groups[:MOST_GROUPS]
    return [
        _panel("claims", {group.name: group.claims for group in shown}),
        _panel("answers", {group.name: group.answers for group in shown}),
    ]


def _panel(unit: str, groups: Mapping[str, Mapping[Verdict, Share]]) -> Plot:
    shares = [share for both in groups.values() for share in both.values()]
    highest = max(share.estimate["high"] or 0 for share in shares)
    end = min(end for end in AXES if end >= 100 * highest)
    bands = []
    for name, both in groups.items():
        size = both["hallucinated"].whole
        bars = [_bar(verdict, share, end) for verdict, share in both.items() if size]
        bands.append(Band(_label(name), size, bars))
    return Plot(unit, range(0, end + 1, AXES[end]), bands)


def _bar(verdict: str, share: Share, end: int) -> Bar:
    scale = 100 / end
    value = share.part / share.whole
    low = share.estimate["low"] or 0
    high = share.estimate["high"] or 0
    return Bar(verdict, value, value * scale, low * scale, high * scale)


def _label(name: str) -> str:
    """One short line, without the control characters that XML forbids. Both ends stay, as names often differ last."""
    line = " ".join("".join(character if character.isprintable() else " " for character in name).split())
    if len(line) <= LONGEST_NAME:
        return line
    half = LONGEST_NAME // 2
    return f"{line[:half]}…{line[1 - half :]}"
