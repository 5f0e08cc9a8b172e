"""Lay out the chart: panels in which each group has a bar or two, with their intervals."""

from collections.abc import Sequence

from core.report.groups import Group
from core.report.study import Study

PANELS = {
    "Answers hallucinated, corrected by the audit": {"corrected": "corrected"},
    "Answers, as the checker calls them": {"hallucinated": "answers_flagged", "cannot_tell": "answers_undecided"},
    "Claims, as the checker calls them": {"hallucinated": "claims_flagged", "cannot_tell": "claims_undecided"},
    "Coverage of what is clearly there": {"coverage": "coverage"},
}
"""Each panel has a title, and the rate that each of its series draws."""
AXES = {5: 1, 10: 2, 20: 5, 30: 10, 40: 10, 50: 10, 60: 20, 80: 20, 100: 25}
"""An axis may end at each of these percentages, with that step between its ticks."""


def plots_of(study: Study, groups: Sequence[Group]) -> list[dict[str, object]]:
    """Return the panels that have something to show. In each, a band is a group's name and its rates by series."""
    plots: list[dict[str, object]] = []
    for title, keys in PANELS.items():
        bands = {
            group.name: {series: study.table[group][key] for series, key in keys.items()}
            for group in groups
            if set(keys.values()) <= study.table[group].keys()
        }
        if bands:
            highest = max(rate.estimate["high"] or 0 for bars in bands.values() for rate in bars.values())
            end = min(end for end in AXES if end >= 100 * highest)
            plots.append({"title": title, "series": keys, "ticks": range(0, end + 1, AXES[end]), "bands": bands})
    return plots
