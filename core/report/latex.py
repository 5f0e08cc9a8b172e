"""Typeset a study's tables for LaTeX, with nothing but booktabs and the standard fonts."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from anyascii import anyascii
from pylatexenc.latexencode import unicode_to_latex

from core.intervals import Estimate, numbers
from core.report.study import Study
from core.report.tables import tables_of
from core.report.templating import blanked, mean

HEADING_LENGTH = 12  # characters on a line
PREAMBLE = """% Needs \\usepackage{booktabs}. Shares are in percent, with 95% intervals.
% The share in doubt or not checked is the undecided share.
"""


def latex_tables(study: Study) -> str:
    """Return the tables that the report's page shows. A comment gives each name that had to be respelled."""
    tables = [_groups(study, headings) for headings in tables_of(study).values()]
    lines = []
    for gap in study.gaps:
        estimates = [gap.flagged, gap.corrected] if study.audit else [gap.flagged]
        name = _escaped(f"{gap.first} minus {gap.second}, {gap.basis}")
        lines.append([name, *(" ".join(_typeset(estimate)) for estimate in estimates)])
    if lines:
        tables.append(_tabular(["Difference in answers", "Called hallucinated", "Corrected"][: len(lines[0])], lines))
    names = (blanked(group.name) for group in study.groups)
    respelled = "".join(f"% {_latin(name)} stands for {name}\n" for name in names if _latin(name) != name)
    return PREAMBLE + respelled + "{\\small\\setlength{\\tabcolsep}{4pt}%\n" + "\n\\bigskip\n\n".join(tables) + "}\n"


def _groups(study: Study, headings: Mapping[str, str]) -> str:
    """Set a table of the groups. Intervals stand under their values, so that it fits a page."""
    lines = []
    for group, rates in study.table.items():
        cells = []
        for key in headings:
            if key in group.means:
                cells.append((f"${mean(group.means[key], key)}$".replace("%", ""), ""))
            elif key in rates and group.is_too_few(rates[key]):
                cells.append((f"{rates[key].count} of {rates[key].total}", ""))
            else:
                cells.append(_typeset(rates[key].estimate if key in rates else None))
        lines.append([_escaped(group.name), f"{len(group.checked):,}", *(value for value, _ in cells)])
        if not group.is_small:
            lines.append(["", "", *(interval for _, interval in cells)])
    return _tabular([_escaped(study.column.capitalize()), "Answers", *map(_stacked, headings.values())], lines)


def _tabular(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Set a table. The braces keep a name that begins with a bracket or a star out of the line break before it."""
    first, *rest = (f"{{{name}}} & {' & '.join(cells)} \\\\" for name, *cells in (header, *lines))
    opening = f"\\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([opening, "\\toprule", first, "\\midrule", *rest, "\\bottomrule", "\\end{tabular}", ""])


def _stacked(heading: str) -> str:
    return "\\shortstack[r]{" + "\\\\".join(textwrap.wrap(heading, HEADING_LENGTH, break_long_words=False)) + "}"


def _typeset(estimate: Estimate | None) -> tuple[str, str]:
    """Return the value, and its interval."""
    if estimate is None:
        return "--", ""
    value, low, high = (100 * number for number in numbers(estimate))
    return f"${value:.1f}$", f"{{\\scriptsize $[{low:.1f}, {high:.1f}]$}}"


def _escaped(text: str) -> str:
    return str(unicode_to_latex(_latin(blanked(text))))


def _latin(text: str) -> str:
    """Transliterate all but Western letters, since other scripts stop LaTeX, or vanish from its page."""
    return "".join(
        letter if letter <= "ÿ" and unicodedata.normalize("NFD", letter)[0].isascii() else anyascii(letter)
        for letter in text
    )
