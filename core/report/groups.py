"""Work out what one group of answers comes to: its rates, its audit, its inventions, and what another fixed."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TypeVar

from core.english.words import singular
from core.intervals import changes
from core.records import PEOPLE, Figures
from core.records.hear import TYPES
from core.report.answers import Answer, checked, subject_of, words_of
from core.report.rates import Rate, corrected, share

FEWEST = 10  # answers, or labels, from which a rate is shown
MOST_LISTED = 8  # inventions, words or confusions of one group
CHANGES = {(True, False): "fixed", (False, True): "broken"}  # by whether the earlier and the later answer are wrong

Pairs = dict[str, list[tuple[Answer, Answer]]]
Key = TypeVar("Key", str, tuple[str, str])


@dataclass(frozen=True, eq=False)
class Group:
    """A group holds the answers that share a cell of one column. Those that could not be checked are in no figure."""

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
        return self.members[0].method.kind

    @property
    def is_small(self) -> bool:
        return len(self.checked) < FEWEST

    @property
    def is_people(self) -> bool:
        return all(answer.author == PEOPLE for answer in self.members)

    @cached_property
    def rates(self) -> dict[str, Rate]:
        """These are the checker's own rates, by the names in `Answer.fractions`."""
        names = self.members[0].fractions
        return {name: self._share([answer.fractions[name] for answer in self.checked]) for name in names}

    @cached_property
    def means(self) -> dict[str, float]:
        """These are the means of `Answer.measures`, each over the answers that have it."""
        means = {}
        for name in self.members[0].measures:
            if values := [value for answer in self.checked if (value := answer.measures[name]) is not None]:
                means[f"mean_{name}"] = round(fmean(values), 4)
        return means

    @cached_property
    def verdicts(self) -> Counter[str]:
        return Counter(answer.verdict for answer in self.members)

    @property
    def disputed(self) -> int:
        return sum(answer.is_disputed for answer in self.checked)

    @cached_property
    def audit(self) -> dict[str, int]:
        """This counts its labels, and those that the checker agreed with, missed, and flagged wrongly."""
        pairs = Counter((answer.label, answer.is_flagged) for answer in self.checked if answer.label is not None)
        return {
            "labels": pairs.total(),
            "agreed": pairs[True, True] + pairs[False, False],
            "missed": pairs[True, False],
            "false_alarms": pairs[False, True],
        }

    @cached_property
    def checker_rates(self) -> dict[str, Rate]:
        """These are the checker's precision and recall in finding the answers that were labelled hallucinated."""
        found = [(answer.is_flagged and answer.label is not None, bool(answer.label)) for answer in self.checked]
        return {
            "precision": self._share([(flag and label, flag) for flag, label in found]),
            "recall": self._share([(flag and label, label) for flag, label in found]),
        }

    @cached_property
    def corrected(self) -> Rate | None:
        """This is the share of answers that a person would call hallucinated. Each of its models needs labels."""
        if self.audit["labels"] < FEWEST or not all(answer.weight for answer in self.checked):
            return None
        flags = [answer.is_flagged for answer in self.checked]
        labels = [bool(answer.label) for answer in self.checked]
        weights = [0 if answer.label is None else answer.weight for answer in self.checked]
        return corrected(flags, labels, weights, [answer.stimulus for answer in self.checked])

    @cached_property
    def corrections(self) -> dict[str, int]:
        """This counts the answers that correction fixed and broke, of those that have a ground truth."""
        grades = [answer.entry["right"] for answer in self.checked if "right" in answer.entry]
        return changes([right["original"] for right in grades], [right["final"] for right in grades])

    @cached_property
    def inventions(self) -> list[tuple[str, int, int]]:
        """Each is a subject, the number of answers that invent it, and the number that claim it at all."""
        claimed = Counter(subject for answer in self.checked for subject in set(map(subject_of, answer.findings)))
        invented = Counter(subject for answer in self.checked for subject in answer.invented)
        subjects = sorted(invented, key=lambda subject: (-invented[subject], claimed[subject], subject))
        return [(subject, invented[subject], claimed[subject]) for subject in subjects[:MOST_LISTED]]

    @cached_property
    def types(self) -> dict[str, Figures]:
        """Each of the audio paper's types has its share of the typed hallucinations, and their commonest words."""
        typed = [[one for one in answer.hallucinations if one.get("type")] for answer in self.checked]
        types: dict[str, Figures] = {}
        for letter in TYPES if any(typed) else ():
            rate = self._share([(sum(one["type"] == letter for one in found), len(found)) for found in typed])
            claims = [one["claim"] for found in typed for one in found if one["type"] == letter]
            nouns = _commonest(singular(claim["object"].lower()) for claim in claims if claim["object"])
            verbs = _commonest(claim["action"].lower() for claim in claims if claim["action"])
            types[letter] = {**rate.figures, "nouns": nouns, "verbs": verbs}
        return types

    @cached_property
    def confusions(self) -> list[Figures]:
        """Each gives what was said, what was heard in its place, and in how many answers."""
        pairs: list[tuple[str, str]] = []
        for answer in self.checked:
            pairs += {(words_of(one), one["instead"]) for one in answer.hallucinations if one.get("instead")}
        return [{"said": said, "heard": heard, "count": count} for (said, heard), count in _commonest(pairs).items()]

    @property
    def f1(self) -> float:
        """This joins the share of claims that stand with coverage, so that saying nothing does not rank best."""
        flagged, coverage = self.rates["claims_flagged"], self.rates["coverage"]
        precision = 1 - flagged.value if flagged.total else 0.0
        recall = coverage.value if coverage.total else 1.0
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0

    def is_too_few(self, rate: Rate) -> bool:
        """Return whether one of its rates rests on too little, so that its counts are shown in its place."""
        return self.is_small or rate.total < FEWEST

    def about(self, stimuli: frozenset[str]) -> "Group":
        """Return the group with only its answers about these files."""
        if self.stimuli <= stimuli:
            return self
        return Group(self.name, [answer for answer in self.checked if answer.stimulus in stimuli])

    def _share(self, fractions: Sequence[tuple[int, int]]) -> Rate:
        files = [answer.stimulus for answer in self.checked]
        return share([part for part, _ in fractions], [whole for _, whole in fractions], files)


def paired(before: Group, after: Group, any_question: bool) -> Pairs:
    """Match the answers that two groups gave to the same question about the same file, and sort them by what changed.

    With `any_question`, the questions may differ if each group answered only once about each file.
    """
    by_file = any_question and all(len(group.checked) == len(group.stimuli) for group in (before, after))
    unmatched: defaultdict[tuple[str, str], deque[Answer]] = defaultdict(deque)
    for new in after.checked:
        unmatched[new.stimulus, "" if by_file else new.question].append(new)
    pairs: Pairs = {"fixed": [], "broken": [], "unchanged": []}
    for old in before.checked:
        if matches := unmatched[old.stimulus, "" if by_file else old.question]:
            new = matches.popleft()
            pairs[_change(old, new)].append((old, new))
    return pairs


def _change(old: Answer, new: Answer) -> str:
    """Say what changed. Ground truth decides which is wrong, if both have it, and otherwise the checker does."""
    if "right" in old.entry and "right" in new.entry:
        return CHANGES.get((not old.entry["right"]["original"], not new.entry["right"]["original"]), "unchanged")
    return CHANGES.get((old.is_flagged, new.is_flagged), "unchanged")


def _commonest(items: Iterable[Key]) -> dict[Key, int]:
    """Count the commonest items. Ties are in the order of the alphabet, so that a report is the same each time."""
    return dict(Counter(sorted(items)).most_common(MOST_LISTED))
