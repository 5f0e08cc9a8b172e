"""Typeset a study's tables for LaTeX."""

import textwrap
from collections.abc import Iterable, Sequence

from pylatexenc.latexencode import unicode_to_latex

from core.intervals import Estimate, numbers
from core.report.rates import Rate
from core.report.study import Study
from core.report.tables import headings_of
from core.report.templating import blanked

HEADING_LENGTH = 13  # characters on a line
PREAMBLE = "% Needs \\usepackage{booktabs}. Shares are in percent, with 95% intervals.\n"


def latex_tables(study: Study) -> str:
    """Return the table of groups and that of differences. Intervals stand under their values, to fit a page."""
    headings = {key: heading for key, heading in headings_of(study).items() if not key.endswith("undecided")}
    lines = []
    for group, rates in study.table.items():
        cells = [_cell(rates.get(key), group.is_small) for key in headings]
        lines.append([_escaped(group.name), f"{len(group.checked):,}", *(value for value, _ in cells)])
        if not group.is_small:
            lines.append(["", "", *(interval for _, interval in cells)])
    tables = [_tabular([_escaped(study.column.capitalize()), "Answers", *map(_stacked, headings.values())], lines)]

    lines = []
    for gap in study.gaps:
        estimates = [gap.flagged, gap.corrected] if study.is_audited else [gap.flagged]
        name = _escaped(f"{gap.first.name} minus {gap.second.name}, {gap.basis}")
        lines.append([name, *(" ".join(_typeset(estimate)) for estimate in estimates)])
    if lines:
        tables.append(_tabular(["Difference in answers", "Flagged", "Corrected"][: len(lines[0])], lines))
    return PREAMBLE + "\n\\bigskip\n\n".join(tables)


def _tabular(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Set a table. The braces keep a name that begins with a bracket or a star out of the line break before it."""
    first, *rest = (f"{{{name}}} & {' & '.join(cells)} \\\\" for name, *cells in (header, *lines))
    opening = f"\\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([opening, "\\toprule", first, "\\midrule", *rest, "\\bottomrule", "\\end{tabular}", ""])


def _stacked(heading: str) -> str:
    return "\\shortstack[r]{" + "\\\\".join(textwrap.wrap(heading, HEADING_LENGTH)) + "}"


def _cell(rate: Rate | None, is_small: bool) -> tuple[str, str]:
    if rate and is_small:
        return f"{rate.count} of {rate.total}", ""
    return _typeset(rate.estimate if rate else None)


def _typeset(estimate: Estimate | None) -> tuple[str, str]:
    """Return the value, and its interval."""
    if estimate is None:
        return "--", ""
    value, low, high = (100 * number for number in numbers(estimate))
    return f"${value:.1f}$", f"{{\\scriptsize $[{low:.1f}, {high:.1f}]$}}"


def _escaped(text: str) -> str:
    return str(unicode_to_latex(blanked(text), unknown_char_warning=False))
