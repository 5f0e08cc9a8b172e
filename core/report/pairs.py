"""Set one group's answers beside another's, file by file, to find those that were fixed and those that were broken."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from core.report.answers import Answer
from core.report.groups import Group

CHANGES = {(True, False): "fixed", (False, True): "broken"}


@dataclass(frozen=True)
class Pairing:
    """A pairing matches the answers that two groups gave to the same question about the same file.

    With `any_question`, the questions may differ if each group answered only once about each file.
    """

    before: Group
    after: Group
    any_question: bool

    @cached_property
    def pairs(self) -> dict[str, list[tuple[Answer, Answer]]]:
        """These are the matched answers, by what changed."""
        theirs = self._keyed(self.after)
        pairs: dict[str, list[tuple[Answer, Answer]]] = {"fixed": [], "broken": [], "unchanged": []}
        for key, ours in self._keyed(self.before).items():
            for old, new in zip(ours, theirs.get(key, []), strict=False):
                pairs[_change(old, new)].append((old, new))
        return pairs

    def _keyed(self, group: Group) -> dict[Hashable, list[Answer]]:
        is_one_each = all(len(one.checked) == len(one.stimuli) for one in (self.before, self.after))
        keyed = defaultdict(list)
        for answer in group.checked:
            keyed[answer.stimulus if self.any_question and is_one_each else (answer.stimulus, answer.question)].append(
                answer
            )
        return keyed


def _change(old: Answer, new: Answer) -> str:
    """Say what changed. Ground truth decides which is wrong, if both have it, and otherwise the checker does."""
    if "right" in old.entry and "right" in new.entry:
        return CHANGES.get((not old.entry["right"]["original"], not new.entry["right"]["original"]), "unchanged")
    return CHANGES.get((old.is_flagged, new.is_flagged), "unchanged")
