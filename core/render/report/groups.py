"""What each group of answers comes to, and what a reader must know before comparing them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import InputError
from core.intervals import Estimate, proportion
from core.models import defaults
from core.records.saved import Record
from core.render.report.answers import Answer, checked_records
from core.render.report.claims import Verdict
from core.rows import column_name

MOST_INVENTED = 8  # subjects listed for each group
BLANK = "(blank)"
MEDIA = {"hear": "clips", "dentist": "images"}


@dataclass(frozen=True)
class Share:
    """`part` of `whole`, with its 95% interval."""

    part: int
    whole: int
    estimate: Estimate


@dataclass(frozen=True)
class Shares:
    """How a group's claims, or its answers, were judged."""

    hallucinated: Share
    undecided: Share


@dataclass(frozen=True)
class Invention:
    """A subject, the number of answers that invent it, and the number that claim it at all."""

    subject: str
    invented: int
    claimed: int


@dataclass(frozen=True)
class Group:
    """The answers that share a cell of one column. Those that could not be checked are in no figure."""

    name: str
    members: Sequence[Answer]
    claims: Shares
    answers: Shares
    inventions: Sequence[Invention]

    @property
    def stimuli(self) -> frozenset[str]:
        return frozenset(answer.stimulus for answer in self.members if answer.verdict != "failed")

    def count(self, verdict: Verdict) -> int:
        return sum(answer.verdict == verdict for answer in self.members)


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
    groups = [_group(name, answers) for name, answers in members.items()]
    return sorted(groups, key=lambda group: -(group.claims.hallucinated.estimate["value"] or 0))


def cautions(groups: Sequence[Group]) -> list[str]:
    """Why a gap between these groups may not mean what it seems to."""
    notes = []
    members = [answer for group in groups for answer in group.members]
    if len({group.stimuli for group in groups} - {frozenset()}) > 1:
        notes.append("The groups did not all answer about the same files, so part of a gap may come from the files.")
    checked = checked_records(members)
    for kind, media in MEDIA.items():
        if len({_method(record) for record in checked if record["kind"] == kind}) > 1:
            notes.append(f"The {media} were not all checked alike, so part of a gap may come from the checker.")
    if failed := len(members) - len(checked):
        notes.append(f"{failed:,} of {len(members):,} rows could not be checked. They are in no figure, and come last.")
    return notes


def judges_of(record: Record) -> tuple[str, ...]:
    """The specs of the models whose evidence gave the verdicts."""
    if record["kind"] == "dentist":
        settings = record["settings"]
        specs = [settings["model"], settings["reviewer"], settings["detector"]]
    elif panel := record.get("panel"):
        specs = list(panel["listeners"])
    else:
        specs = [record["listener"]]
    return tuple(dict.fromkeys(spec for spec in specs if spec and spec != defaults.QUICK))


def _method(record: Record) -> str:
    """The judges, with the settings that move their verdicts."""
    if record["kind"] == "dentist":
        image = record["settings"]
        return repr([judges_of(record), image["paper"], image["branch"], record.get("calibration")])
    sound = record["settings"]
    panel = record.get("panel")
    return repr([judges_of(record), sound["head"], sound["thresholds"], panel and panel["fit"]])


def _group(name: str, members: Sequence[Answer]) -> Group:
    checked = [answer for answer in members if answer.verdict != "failed"]
    claims = Shares(_share_of_claims(checked, "hallucinated"), _share_of_claims(checked, "undecided"))
    answers = Shares(_share_of_answers(checked, "hallucinated"), _share_of_answers(checked, "undecided"))
    return Group(name, members, claims, answers, _inventions(checked))


def _share_of_claims(answers: Sequence[Answer], verdict: Verdict) -> Share:
    parts = [answer.count(verdict) for answer in answers]
    wholes = [len(answer.claims) for answer in answers]
    return _share(parts, wholes, answers)


def _share_of_answers(answers: Sequence[Answer], verdict: Verdict) -> Share:
    parts = [int(answer.verdict == verdict) for answer in answers]
    return _share(parts, [1] * len(answers), answers)


def _share(parts: Sequence[int], wholes: Sequence[int], answers: Sequence[Answer]) -> Share:
    stimuli = [answer.stimulus for answer in answers]
    return Share(sum(parts), sum(wholes), proportion(parts, wholes, stimuli))


def _inventions(answers: Sequence[Answer]) -> list[Invention]:
    """An answer that repeats itself counts once."""
    claimed: Counter[str] = Counter()
    invented: Counter[str] = Counter()
    for answer in answers:
        claimed.update({claim.subject for claim in answer.claims})
        invented.update({claim.subject for claim in answer.claims if claim.verdict == "hallucinated"})
    subjects = sorted(invented, key=lambda subject: (-invented[subject], claimed[subject], subject))
    return [Invention(subject, invented[subject], claimed[subject]) for subject in subjects[:MOST_INVENTED]]
