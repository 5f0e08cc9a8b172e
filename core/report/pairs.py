"""Set one group's answers beside another's, file by file, to find those that were fixed and those that were broken."""

from collections import defaultdict, deque

from core.report.answers import Answer
from core.report.groups import Group

CHANGES = {(True, False): "fixed", (False, True): "broken"}

Pairs = dict[str, list[tuple[Answer, Answer]]]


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
