"""The geometry of the chart: panels in which each group has a bar or two, with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.intervals import Estimate, numbers
from core.report.groups import Group, Study

LONGEST_NAME = 32  # characters
AXES = {5: 1, 10: 2, 20: 5, 30: 10, 40: 10, 50: 10, 60: 20, 80: 20, 100: 25}
"""Where the axis may end, and the step between its ticks, in percent."""


@dataclass(frozen=True)
class Bar:
    """A share, and the lengths of its bar and of its interval's ends, as parts of the axis."""

    series: str
    share: float
    length: float
    low: float
    high: float


@dataclass(frozen=True)
class Band:
    """A group's place in a panel."""

    name: str
    size: int
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Plot:
    """One panel of the chart."""

    title: str
    ticks: Sequence[int]
    """In percent, from 0 to the end of the axis."""
    bands: Sequence[Band]


def plots_of(study: Study) -> list[Plot]:
    """Those that have something to show. A small group is in none."""
    corrected, claims, answers, coverage = {}, {}, {}, {}
    for group in study.rated:
        if group.corrected:
            corrected[group] = (group.agreement.total(), {"corrected": group.corrected.estimate})
        if size := group.claims["hallucinated"].whole:
            claims[group] = (size, {str(verdict): share.estimate for verdict, share in group.claims.items()})
        answers[group] = (len(group.checked), {str(verdict): one.estimate for verdict, one in group.answers.items()})
        if group.coverage.whole:
            coverage[group] = (group.coverage.whole, {"coverage": group.coverage.estimate})
    titled = {
        "Answers hallucinated, corrected by labels": corrected,
        "Answers flagged by the checker": answers,
        "Claims flagged by the checker": claims,
        "Coverage of what is clearly there": coverage,
    }
    return [_plot(title, groups) for title, groups in titled.items() if groups]


def blanked(text: str) -> str:
    """On one line, without the control characters that XML forbids. Each character keeps its place."""
    return "".join(character if character.isprintable() else " " for character in text)


def label(name: str) -> str:
    """One short line. Both ends stay, as names often differ last."""
    line = " ".join(blanked(name).split())
    if len(line) <= LONGEST_NAME:
        return line
    half = LONGEST_NAME // 2
    return f"{line[:half]}…{line[1 - half :]}"


def _plot(title: str, groups: Mapping[Group, tuple[int, Mapping[str, Estimate]]]) -> Plot:
    """`groups` has each one's sample size, and its estimates by series."""
    highest = max(estimate["high"] or 0 for _, estimates in groups.values() for estimate in estimates.values())
    end = min(end for end in AXES if end >= 100 * highest)
    bands = []
    for group, (size, estimates) in groups.items():
        bars = [_bar(series, estimate, 100 / end) for series, estimate in estimates.items()]
        bands.append(Band(label(group.name), size, bars))
    return Plot(title, range(0, end + 1, AXES[end]), bands)


def _bar(series: str, estimate: Estimate, scale: float) -> Bar:
    value, low, high = numbers(estimate)
    return Bar(series, value, value * scale, low * scale, high * scale)
