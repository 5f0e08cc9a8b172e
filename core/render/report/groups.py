"""What each group of answers comes to, and what a reader must know before comparing them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from core.claims import Verdict
from core.errors import InputError
from core.intervals import Estimate, proportion
from core.models import defaults
from core.options import ImageSettings, SoundSettings, options_of
from core.records.outcome import Record
from core.render.report.answers import Answer, checked, records_of, subject_of
from core.rows import column_name

MOST_INVENTED = 8  # subjects listed for each group
BLANK = "(blank)"
MEDIA = {"hear": "clips", "dentist": "images"}
COUNTED: tuple[Verdict, ...] = ("hallucinated", "cannot_tell")
OPTIONS = options_of(SoundSettings) | options_of(ImageSettings)


@dataclass(frozen=True)
class Share:
    """`part` of `whole`, with its 95% interval."""

    part: int
    whole: int
    estimate: Estimate


@dataclass(frozen=True)
class Invention:
    """A subject, the number of answers that invent it, and the number that claim it at all."""

    subject: str
    invented: int
    claimed: int


@dataclass(frozen=True, eq=False)
class Group:
    """The answers that share a cell of one column. Those that could not be checked are in no figure."""

    name: str
    members: Sequence[Answer]

    @cached_property
    def checked(self) -> list[Answer]:
        return checked(self.members)

    @cached_property
    def claims(self) -> dict[Verdict, Share]:
        """The share of its claims that have each verdict."""
        wholes = [answer.counts.total() for answer in self.checked]
        return {one: self._share([answer.counts[one] for answer in self.checked], wholes) for one in COUNTED}

    @cached_property
    def answers(self) -> dict[Verdict, Share]:
        """The same of its answers."""
        wholes = [1] * len(self.checked)
        return {one: self._share([answer.verdict == one for answer in self.checked], wholes) for one in COUNTED}

    @cached_property
    def inventions(self) -> list[Invention]:
        """An answer that repeats itself counts once."""
        claimed = Counter(subject for answer in self.checked for subject in set(map(subject_of, answer.findings)))
        invented = Counter(subject for answer in self.checked for subject in answer.invented)
        subjects = sorted(invented, key=lambda subject: (-invented[subject], claimed[subject], subject))
        return [Invention(subject, invented[subject], claimed[subject]) for subject in subjects[:MOST_INVENTED]]

    @property
    def stimuli(self) -> frozenset[str]:
        return frozenset(answer.stimulus for answer in self.checked)

    def count(self, verdict: str) -> int:
        return sum(answer.verdict == verdict for answer in self.members)

    def _share(self, parts: Sequence[int], wholes: Sequence[int]) -> Share:
        stimuli = [answer.stimulus for answer in self.checked]
        return Share(sum(parts), sum(wholes), proportion(parts, wholes, stimuli))


def columns_in(answers: Sequence[Answer]) -> list[str]:
    """What the answers can be grouped by, with the default first."""
    return list(dict.fromkeys(["model", *(column for answer in answers for column in answer.cells)]))


def column_named(name: str | None, answers: Sequence[Answer]) -> str:
    """The column that the user means, however its case and spaces were typed."""
    columns = columns_in(answers)
    for column in columns:
        if column_name(column) == column_name(name or "model"):
            return column
    raise InputError(f"These results have no column called {name}. Group them by one of: {', '.join(columns)}.")


def grouped(answers: Sequence[Answer], column: str) -> list[Group]:
    """The groups, from the greatest share of hallucinated claims down. Sounds and images are never counted together."""
    is_mixed = len({answer.entry["kind"] for answer in answers}) > 1
    members = defaultdict(list)
    for answer in answers:
        name = answer.cells.get(column) or BLANK
        if is_mixed:
            name += f" ({MEDIA[answer.entry['kind']]})"
        members[name].append(answer)
    groups = [Group(name, answers) for name, answers in members.items()]
    return sorted(groups, key=lambda group: -(group.claims["hallucinated"].estimate["value"] or 0))


def cautions(groups: Sequence[Group]) -> list[str]:
    """Why a gap between these groups may not mean what it seems to."""
    notes = []
    members = [answer for group in groups for answer in group.members]
    if len({group.stimuli for group in groups} - {frozenset()}) > 1:
        notes.append("The groups did not all answer about the same files, so part of a gap may come from the files.")
    records = records_of(members)
    for kind, media in MEDIA.items():
        if len({_checker(record) for record in records if record["kind"] == kind}) > 1:
            notes.append(f"The {media} were not all checked alike, so part of a gap may come from the checker.")
    if failed := len(members) - len(records):
        notes.append(f"{failed:,} of {len(members):,} rows could not be checked. They are in no figure, and come last.")
    return notes


def judges_of(record: Record) -> list[str]:
    """The specs of the models whose evidence gave the verdicts."""
    match record:
        case {"panel": {"listeners": list(specs)}}:
            return specs
        case {"listener": str(spec)}:
            return [spec]
    specs = [model["spec"] for model in record["models"].values()]
    return [spec for spec in dict.fromkeys(specs) if spec != defaults.QUICK]


def _checker(record: Record) -> str:
    """The judges, with all else that moves their verdicts."""
    options = {name: record["settings"].get(name) for name, option in OPTIONS.items() if option.stage != "answer"}
    return repr([judges_of(record), options, *map(record.get, ("method", "panel", "calibration"))])
