"""A row's own truth may dispute the checker: its gold answer, or people's captions of the same file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.claims import Finding
from core.english.answers import NEGATION
from core.english.words import Word, lemma, tag
from core.records import PEOPLE
from core.report.answers import Answer
from core.rows import Row

COLUMNS = ("captions", "caption", "objects")
CONTENT = ("NN", "VB", "JJ", "CD")  # Penn tags
BREAKS = ("CC", "IN", ",", ".", ":")


def with_disputes(answers: Sequence[Answer]) -> list[Answer]:
    """Each answer, with the references that support its flagged claims. No caption vouches for itself."""
    captions = defaultdict(list)
    for answer in answers:
        if answer.author == PEOPLE:
            captions[answer.stimulus].append(answer.text)
    return [replace(answer, disputes=_disputes(answer, captions[answer.stimulus])) for answer in answers]


def _disputes(answer: Answer, captions: Sequence[str]) -> dict[int, str]:
    flagged = {place: one for place, one in enumerate(answer.findings) if one["verdict"] == "hallucinated"}
    if right := answer.entry.get("right"):
        return dict.fromkeys(flagged, answer.columns.get("truth", "")) if right["original"] else {}
    row = Row(0, answer.columns, Path())
    references = [*captions, *(text for column in COLUMNS for text in row.items(column))]
    if answer.author == PEOPLE:
        references = [text for text in references if text != answer.text]
    return {place: text for place, finding in flagged.items() for text in references[::-1] if _supports(text, finding)}


def _supports(reference: str, finding: Finding) -> bool:
    """Whether one phrase of the reference has every word of the claim: a man who laughs is no man speaking.

    Words alone cannot vouch for a time or a denial.
    """
    claim = finding["claim"]
    is_timed = claim.get("during") or claim.get("part") or claim.get("after")
    if is_timed or claim["negated"] or NEGATION.search(reference):
        return False
    said = f"{claim['object']} {claim['action']}"
    if claim["kind"] not in ("sound", "object"):
        said = f"{claim['object']} {claim['wording']}"
    words = frozenset().union(*_phrases(said))
    return bool(words) and any(words <= phrase for phrase in _phrases(reference))


@lru_cache(maxsize=4096)
def _phrases(text: str) -> list[frozenset[str]]:
    """The lemmas of each phrase. One without a noun goes on with the last, as in "a dog barks and growls"."""
    pieces: list[list[Word]] = [[]]
    for word in tag(text):
        if word.is_(*BREAKS):
            pieces.append([])
        elif word.is_(*CONTENT):
            pieces[-1].append(word)
    phrases: list[frozenset[str]] = []
    for piece in pieces:
        lemmas = frozenset(lemma(lemma(word.lower, "VERB"), "NOUN") for word in piece)
        if phrases and not any(word.is_("NN") for word in piece[: max(1, len(piece) - 1)]):
            phrases[-1] |= lemmas
        else:
            phrases.append(lemmas)
    return phrases
