"""What each group of answers comes to, how the groups differ, and what a reader must know before comparing them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

from core.claims import Claim, Type, Verdict
from core.english.words import singular
from core.errors import InputError
from core.intervals import Estimate
from core.models import defaults
from core.options import ImageSettings, SoundSettings, options_of
from core.records.methods import Record
from core.render.wording import counted
from core.report import rates
from core.report.answers import PEOPLE, Answer, checked, records_of, subject_of, words_of
from core.report.rates import Corrected, Share
from core.rows import column_name

FEWEST = 10  # answers, or labels, from which a rate is shown
MOST_GROUPS = 12  # that are drawn and compared; more would not be legible
MOST_LISTED = 8  # inventions of one group
BLANK = "(blank)"
MEDIA = {"hear": "clips", "dentist": "images"}
COUNTED: tuple[Verdict, ...] = ("hallucinated", "cannot_tell")
OPTIONS = options_of(SoundSettings) | options_of(ImageSettings)

K = TypeVar("K", str, tuple[str, str])


@dataclass(frozen=True)
class Invention:
    """A subject, the number of answers that invent it, and the number that claim it at all."""

    subject: str
    invented: int
    claimed: int


@dataclass(frozen=True)
class TypeCount:
    """The hallucinations of one of the audio paper's types, with their commonest words."""

    share: Share
    nouns: dict[str, int]
    verbs: dict[str, int]


@dataclass(frozen=True)
class Accuracy:
    """How the answers that have a gold one fared, as they were given and as they were corrected."""

    before: Share
    after: Share
    mended: int
    broken: int


@dataclass(frozen=True, eq=False)
class Group:
    """The answers that share a cell of one column. Those that could not be checked are in no figure."""

    name: str
    members: Sequence[Answer]

    @cached_property
    def checked(self) -> list[Answer]:
        return checked(self.members)

    @cached_property
    def stimuli(self) -> frozenset[str]:
        return frozenset(answer.stimulus for answer in self.checked)

    @property
    def kind(self) -> str:
        return self.members[0].entry["kind"]

    @property
    def is_small(self) -> bool:
        return len(self.checked) < FEWEST

    @property
    def is_people(self) -> bool:
        return all(answer.author == PEOPLE for answer in self.members)

    @cached_property
    def claims(self) -> dict[Verdict, Share]:
        """The share of its claims that have each verdict."""
        tallies = [answer.counts for answer in self.checked]
        return {one: _share(self.checked, [(tally[one], tally.total()) for tally in tallies]) for one in COUNTED}

    @cached_property
    def answers(self) -> dict[Verdict, Share]:
        """The same of its answers."""
        return {one: _share(self.checked, [(answer.verdict == one, 1) for answer in self.checked]) for one in COUNTED}

    @cached_property
    def agreement(self) -> Counter[str]:
        """Of its labelled answers, how many the checker judged as the person did, missed, and flagged wrongly."""
        names = {(True, False): "missed", (False, True): "false_alarms"}
        labelled = [answer for answer in self.checked if answer.label is not None]
        return Counter(names.get((bool(answer.label), answer.is_flagged), "agreed") for answer in labelled)

    @cached_property
    def corrected(self) -> Corrected | None:
        """None with too few labels, or if it holds answers of a model that has none."""
        if self.agreement.total() < FEWEST or not all(answer.weight for answer in self.checked):
            return None
        flags = [answer.is_flagged for answer in self.checked]
        labels = [bool(answer.label) for answer in self.checked]
        weights = [0 if answer.label is None else answer.weight for answer in self.checked]
        return rates.corrected(flags, labels, weights, [answer.stimulus for answer in self.checked])

    @cached_property
    def coverage(self) -> Share:
        """Of the sounds or objects that are clearly there, the share that its answers name."""
        present = [record.get("present", {}) for record in records_of(self.checked)]
        return _share(self.checked, [(sum(things.values()), len(things)) for things in present])

    @cached_property
    def accuracy(self) -> Accuracy | None:
        graded = [answer for answer in self.checked if "right" in answer.entry]
        if not graded:
            return None
        pairs = [(answer.entry["right"]["original"], answer.entry["right"]["final"]) for answer in graded]
        before = _share(graded, [(was, 1) for was, _ in pairs])
        after = _share(graded, [(now, 1) for _, now in pairs])
        return Accuracy(before, after, mended=pairs.count((False, True)), broken=pairs.count((True, False)))

    @cached_property
    def inventions(self) -> list[Invention]:
        """An answer that repeats itself counts once."""
        claimed = Counter(subject for answer in self.checked for subject in set(map(subject_of, answer.findings)))
        invented = Counter(subject for answer in self.checked for subject in answer.invented)
        subjects = sorted(invented, key=lambda subject: (-invented[subject], claimed[subject], subject))
        return [Invention(subject, invented[subject], claimed[subject]) for subject in subjects[:MOST_LISTED]]

    @cached_property
    def types(self) -> dict[Type, TypeCount]:
        """Shares are of the hallucinations that have a type."""
        typed = [[one["type"] for one in answer.hallucinations if one.get("type")] for answer in self.checked]
        if not any(typed):
            return {}
        return {
            letter: TypeCount(
                _share(self.checked, [(letters.count(letter), len(letters)) for letters in typed]),
                nouns=self._commonest(lambda claim: _in_singular(claim["object"].lower()), letter),
                verbs=self._commonest(lambda claim: claim["action"].lower(), letter),
            )
            for letter in ("A", "B", "C")
        }

    @cached_property
    def confusions(self) -> list[tuple[str, str, int]]:
        """What was said, what was heard in its place, and in how many answers."""
        pairs: Counter[tuple[str, str]] = Counter()
        for answer in self.checked:
            pairs.update({(words_of(one), one["instead"]) for one in answer.hallucinations if one.get("instead")})
        return [(said, heard, count) for (said, heard), count in _most_common(pairs)]

    @property
    def merit(self) -> float:
        """The harmonic mean of its claims' unflagged share and its coverage, so that saying nothing is not best."""
        flagged = self.claims["hallucinated"]
        precision = 1 - flagged.value if flagged.whole else 0.0
        recall = self.coverage.value if self.coverage.whole else 1.0
        return precision * recall and 2 * precision * recall / (precision + recall)

    def count(self, verdict: str) -> int:
        return sum(answer.verdict == verdict for answer in self.members)

    def about(self, stimuli: frozenset[str]) -> "Group":
        """Only its answers about these files."""
        if self.stimuli <= stimuli:
            return self
        return Group(self.name, [answer for answer in self.checked if answer.stimulus in stimuli])

    def _commonest(self, word_of: Callable[[Claim], str], letter: Type) -> dict[str, int]:
        found = [one for answer in self.checked for one in answer.hallucinations if one.get("type") == letter]
        return dict(_most_common(Counter(filter(None, (word_of(one["claim"]) for one in found)))))


@dataclass(frozen=True)
class Gap:
    """How much more often one group's answers are hallucinated than another's."""

    first: Group
    second: Group
    files: int | None
    """How many files they share, to which both are kept. None if that leaves too few, and all their answers count."""

    @cached_property
    def flagged(self) -> Estimate:
        return rates.difference(self.first.answers["hallucinated"], self.second.answers["hallucinated"])

    @cached_property
    def corrected(self) -> Estimate | None:
        if self.first.corrected and self.second.corrected:
            return rates.difference(self.first.corrected, self.second.corrected)
        return None


@dataclass(frozen=True, eq=False)
class Study:
    """Answers in groups, with all that the report says of them."""

    answers: Sequence[Answer]
    column: str
    """The one whose cells make the groups."""
    is_audited: bool = False
    cuts: Sequence[float] | None = None
    """Those at which the claims were judged again, if they were."""

    @cached_property
    def groups(self) -> list[Group]:
        """Worst first. Sounds and images are never counted together."""
        is_mixed = len({answer.entry["kind"] for answer in self.answers}) > 1
        members = defaultdict(list)
        for answer in self.answers:
            name = answer.cells.get(self.column) or BLANK
            if is_mixed:
                name += f" ({MEDIA[answer.entry['kind']]})"
            members[name].append(answer)
        return sorted((Group(name, answers) for name, answers in members.items()), key=lambda group: group.merit)

    @cached_property
    def rated(self) -> list[Group]:
        """The first groups that are large enough for statistics."""
        return [group for group in self.groups if not group.is_small][:MOST_GROUPS]

    @cached_property
    def gaps(self) -> list[Gap]:
        """Between each two groups, with people's captions second."""
        groups = sorted(self.rated, key=lambda group: group.is_people)
        return [_gap(first, second) for first, second in combinations(groups, 2) if first.kind == second.kind]

    @cached_property
    def judges(self) -> list[str]:
        return list(dict.fromkeys(spec for record in records_of(self.answers) for spec in judges_of(record)))

    def control(self, group: Group) -> Share | None:
        """How often people's captions of the group's own files are flagged."""
        captions = Group(PEOPLE, [answer for file in group.stimuli for answer in self._captions.get(file, [])])
        if group.is_people or not captions.members:
            return None
        return captions.answers["hallucinated"]

    @cached_property
    def cautions(self) -> list[str]:
        """Why a figure may not mean what it seems to."""
        notes = []
        if len({group.stimuli for group in self.groups} - {frozenset()}) > 1:
            notes.append(
                "The groups did not all answer about the same files, so part of a gap may come from the files."
            )
        records = records_of(self.answers)
        for kind, media in MEDIA.items():
            if len({_checker(record) for record in records if record["kind"] == kind}) > 1:
                notes.append(f"The {media} were not all checked alike, so part of a gap may come from the checker.")
        notes += self._reticence()
        if self.is_audited:
            notes += filter(None, map(_want_of_labels, self.groups[:MOST_GROUPS]))
        if failed := len(self.answers) - len(records):
            rows = f"{failed:,} of {len(self.answers):,} rows"
            notes.append(f"{rows} could not be checked. They are in no figure, and come last.")
        return notes

    @cached_property
    def _captions(self) -> dict[str, list[Answer]]:
        captions = defaultdict(list)
        for answer in checked(self.answers):
            if answer.author == PEOPLE:
                captions[answer.stimulus].append(answer)
        return captions

    def _reticence(self) -> Iterable[str]:
        """A model that says little is seldom flagged."""
        for group in self.rated:
            fullest = max((one for one in self.rated if one.kind == group.kind), key=lambda one: one.coverage.value)
            seems_better = group.answers["hallucinated"].value <= fullest.answers["hallucinated"].value
            if not group.claims["hallucinated"].whole and not group.count("hallucinated"):
                yield f"{group.name} makes no claim that can be checked, so its rate means nothing."
            elif seems_better and group.coverage.whole and group.coverage.value < fullest.coverage.value / 2:
                named = f"{group.coverage.part:,} of {group.coverage.whole:,} things that are clearly there"
                yield f"{group.name} names {named}, so its low rate is no sign of a better model."


def columns_of(answers: Sequence[Answer]) -> list[str]:
    """What the answers can be grouped by, with the default first."""
    return list(dict.fromkeys(["model", *(column for answer in answers for column in answer.cells)]))


def column_named(name: str | None, answers: Sequence[Answer]) -> str:
    """The column that the user means, however its case and spaces were typed."""
    columns = columns_of(answers)
    for column in columns:
        if column_name(column) == column_name(name or "model"):
            return column
    raise InputError(f"These results have no column called {name}. Group them by one of: {', '.join(columns)}.")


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
    """What moves its verdicts. Not `models`, since some witnesses are loaded only for the answers that need them."""
    options = {name: record["settings"].get(name) for name, option in OPTIONS.items() if option.stage != "answer"}
    return repr([options, *map(record.get, ("method", "listener", "panel", "calibration"))])


def _gap(first: Group, second: Group) -> Gap:
    shared = first.stimuli & second.stimuli
    ours = first.about(shared)
    theirs = second.about(shared)
    if ours.is_small or theirs.is_small:
        return Gap(first, second, None)
    return Gap(ours, theirs, len(shared))


def _want_of_labels(group: Group) -> str:
    if group.corrected or not group.checked:
        return ""
    if (labels := group.agreement.total()) < FEWEST:
        return f"{group.name} has {counted(labels, 'label')}, too few for a corrected rate, which needs {FEWEST}."
    return f"{group.name} has no corrected rate, since it holds answers of a model that has no labels."


def _share(answers: Sequence[Answer], fractions: Sequence[tuple[int, int]]) -> Share:
    """`fractions` has each answer's part and whole."""
    parts = [part for part, _ in fractions]
    wholes = [whole for _, whole in fractions]
    return rates.share(parts, wholes, [answer.stimulus for answer in answers])


def _in_singular(name: str) -> str:
    modifiers, space, noun = name.rpartition(" ")
    return noun and modifiers + space + singular(noun)


def _most_common(counts: Counter[K]) -> list[tuple[K, int]]:
    """Ties are in the order of the alphabet, so that a report is the same each time."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MOST_LISTED]
