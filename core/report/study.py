"""Compare groups of answers: how they differ, and what a reader must know before trusting the difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from pathlib import Path

from core.errors import InputError
from core.intervals import Estimate
from core.options import ImageSettings, SoundSettings, options_of
from core.records import PEOPLE
from core.records.methods import METHODS, Record
from core.render.wording import counted, short_name
from core.report.answers import Answer, checked, records_of, with_disputes
from core.report.audit import Audit
from core.report.groups import FEWEST, Group, Pairs, paired
from core.report.rates import Rate, difference
from core.rows import column_name

MOST_PAIRED = 30  # groups, of which each two are compared; past that, each is compared with the first
AUTHORS = ("model", "file")  # columns whose groups may each have been asked in their own words
TAIL_BYTES = 256  # of a file, which show how it ends
BLANK = "(blank)"
OPTIONS = options_of(SoundSettings) | options_of(ImageSettings)


@dataclass(frozen=True)
class Gap:
    """A gap is how much more often one group's answers are hallucinated than another's.

    Both are kept to the files that they share, which `files` counts. It is None if that would leave too few answers.
    """

    first: str
    second: str
    files: int | None
    flagged: Estimate
    corrected: Estimate | None

    @property
    def basis(self) -> str:
        return "on different files" if self.files is None else f"on {counted(self.files, 'shared file')}"


@dataclass(frozen=True, eq=False)
class Study:
    """A study holds answers, grouped by the cells of one `column`, with all that a report says of them."""

    answers: Sequence[Answer]
    column: str
    audit: Audit | None
    cuts: Sequence[float] | None

    @cached_property
    def groups(self) -> list[Group]:
        """The groups come worst first. Sounds and images are never counted together."""
        is_mixed = len({answer.method for answer in self.answers}) > 1
        members = defaultdict(list)
        for answer in self.answers:
            name = answer.cells.get(self.column) or BLANK
            members[f"{name} ({answer.method.plural})" if is_mixed else name].append(answer)
        return sorted((Group(name, answers) for name, answers in members.items()), key=lambda group: group.f1)

    @cached_property
    def group_of(self) -> dict[Answer, Group]:
        return {answer: group for group in self.groups for answer in group.members}

    @cached_property
    def rated(self) -> list[Group]:
        """These are the groups that are large enough for statistics."""
        return [group for group in self.groups if not group.is_small]

    @cached_property
    def gaps(self) -> list[Gap]:
        """There is one between each two groups, with people's captions second."""
        groups = sorted(self.rated, key=lambda group: group.is_people)
        return [_gap(first, second) for first, second in _pairs(groups)]

    @cached_property
    def pairings(self) -> dict[tuple[str, str], Pairs]:
        """These set groups side by side. Of each two, the one whose rows come first is the baseline."""
        places = {answer: place for place, answer in enumerate(self.answers)}
        groups = [group for group in self.groups if not group.is_people and self.column != "verdict"]
        groups.sort(key=lambda group: places[group.members[0]])
        pairings = {(old.name, new.name): paired(old, new, self.column in AUTHORS) for old, new in _pairs(groups)}
        return {names: pairs for names, pairs in pairings.items() if any(pairs.values())}

    @cached_property
    def table(self) -> dict[Group, dict[str, Rate]]:
        """This holds the rates that each group has, with how often people's captions of its files are flagged."""
        captions = defaultdict(list)
        for answer in checked(self.answers):
            if answer.author == PEOPLE:
                captions[answer.stimulus].append(answer)
        table = {}
        for group in self.groups:
            people = Group(PEOPLE, [answer for file in group.stimuli for answer in captions[file]])
            control = people.rates["answers_flagged"] if people.members and not group.is_people else None
            rates = {"corrected": group.corrected, "people_flagged": control, **group.rates}
            table[group] = {name: rate for name, rate in rates.items() if rate and rate.total}
        return table

    @cached_property
    def self_judged(self) -> int:
        return sum(map(_is_self_judged, checked(self.answers)))

    @cached_property
    def cautions(self) -> list[str]:
        """These say why a figure may not mean what it seems to."""
        labels = self._missing_labels(self.audit) if self.audit else ()
        return [*self._unlike_conditions(), *self._terse_groups(), *labels, *self._uncounted_rows()]

    def _unlike_conditions(self) -> Iterator[str]:
        if len({group.stimuli for group in self.groups if group.stimuli}) > 1:
            yield "The groups did not all answer about the same files, so part of a gap may come from the files."
        for kind, method in METHODS.items():
            if len({_conditions(record) for record in records_of(self.answers) if record["kind"] == kind}) > 1:
                yield f"The {method.plural} were not all checked alike, so part of a gap may come from the checker."
        if self.self_judged:
            yield f"The judge wrote {counted(self.self_judged, 'answer')} that it judged, and may favour its own."

    def _terse_groups(self) -> Iterator[str]:
        """Name the groups that say little, since those are seldom flagged."""
        for group in self.rated:
            peers = [one.rates for one in self.rated if one.kind == group.kind]
            fullest = max(peers, key=lambda rates: rates["coverage"].value)
            coverage = group.rates["coverage"]
            seems_better = group.rates["answers_flagged"].value <= fullest["answers_flagged"].value
            if not group.rates["claims_flagged"].total and not group.verdicts["hallucinated"]:
                yield f"{group.name} makes no claim that can be checked, so its rate means nothing."
            elif seems_better and coverage.total and coverage.value < fullest["coverage"].value / 2:
                named = f"{coverage.count:,} of {coverage.total:,} things that are clearly there"
                yield f"{group.name} names {named}, so its low rate is no sign of a better model."

    def _missing_labels(self, audit: Audit) -> Iterator[str]:
        skipped = {model: blanks for model, blanks in audit.skipped(self.answers).items() if blanks}
        for model, blanks in skipped.items():
            yield (
                f"{model} has no corrected rate, as its labels are not a random sample: "
                f"{counted(blanks, 'answer')} that came earlier in the draw must be labelled too."
            )
        for group in self.groups:
            if group.checked and not group.corrected and not any(one.author in skipped for one in group.checked):
                labels = counted(group.audit["labels"], "label")
                if group.audit["labels"] < FEWEST:
                    yield f"{group.name} has {labels}, too few for a corrected rate, which needs {FEWEST}."
                else:
                    yield f"{group.name} has no corrected rate, since it holds answers of a model that has no labels."

    def _uncounted_rows(self) -> Iterator[str]:
        if copies := sum(answer.copies for answer in self.answers):
            yield f"The same results were given more than once. Each row counts once, which leaves out {copies:,}."
        places = {
            (self.group_of[one], one.author, one.stimulus, one.question, one.text, one.source) for one in self.answers
        }
        if repeats := len(places) - len({place[:-1] for place in places}):
            yield f"The files have {counted(repeats, 'answer')} in common, and each is counted every time."
        for source, name in {answer.source: answer.file or "The list" for answer in self.answers}.items():
            entries = [answer.entry for answer in self.answers if answer.source == source and "rows" in answer.entry]
            if (total := max((entry["rows"] for entry in entries), default=0)) > len(entries):
                yield f"{name} has only {len(entries):,} of its batch’s {total:,} rows, which may not be like the rest."
            elif source and _ends_mid_record(source):
                yield f"{name} ends in the middle of a row, so it may lack more rows than that one."
        if failed := sum(group.verdicts["failed"] for group in self.groups):
            rows = f"{failed:,} of {len(self.answers):,} rows"
            yield f"{rows} could not be checked. They are in no figure, and come last."


def study_of(
    answers: Sequence[Answer], by: str | None = None, audit: Audit | None = None, cuts: Sequence[float] | None = None
) -> Study:
    """Group answers by a column, however its case and spaces were typed. `cuts` are those that they were read at."""
    columns = columns_of(answers)
    for column in columns:
        if column_name(column) == column_name(by or "model"):
            return Study(with_disputes(audit.applied(answers) if audit else answers), column, audit, cuts)
    raise InputError(f"These results have no column called {by}. Group them by one of: {', '.join(columns)}.")


def columns_of(answers: Sequence[Answer]) -> list[str]:
    """Return what the answers can be grouped by, with the default first."""
    return list(dict.fromkeys(["model", *(column for answer in answers for column in answer.cells)]))


def _is_self_judged(answer: Answer) -> bool:
    """Return whether the judge wrote the answer, in the same run or, by its row's `model` cell, before it."""
    judge = answer.record and answer.record["models"].get("judge")
    if not judge:
        return False
    names = (judge["spec"], judge["spec"].partition(":")[2], short_name(judge["spec"]))
    return judge.get("own_answer", False) or answer.author.lower() in map(str.lower, names)


def _ends_mid_record(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - TAIL_BYTES))
        return not stream.read().rstrip(b"\0\t\r\n ").endswith((b"}", b"]"))  # the null is half a UTF-16 character


def _conditions(record: Record) -> str:
    """Sum up what moves a record's verdicts. Its witnesses do not, as some are asked only when they are needed."""
    options = {name: record["settings"].get(name) for name, option in OPTIONS.items() if option.stage != "answer"}
    return repr([options, *map(record.get, ("method", "listener", "calibration"))])


def _pairs(groups: Sequence[Group]) -> list[tuple[Group, Group]]:
    pairs = combinations(groups, 2) if len(groups) <= MOST_PAIRED else product(groups[:1], groups[1:])
    return [(first, second) for first, second in pairs if first.kind == second.kind]


def _gap(first: Group, second: Group) -> Gap:
    shared = first.stimuli & second.stimuli
    ours, theirs = first.about(shared), second.about(shared)
    if are_apart := ours.is_small or theirs.is_small:
        ours, theirs = first, second
    flagged = difference(ours.rates["answers_flagged"], theirs.rates["answers_flagged"])
    corrected = difference(ours.corrected, theirs.corrected) if ours.corrected and theirs.corrected else None
    return Gap(first.name, second.name, None if are_apart else len(shared), flagged, corrected)
