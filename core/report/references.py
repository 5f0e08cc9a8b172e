"""Find the flagged claims that a row's own truth disputes: its gold answer, or people's captions of the same file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from core.claims import Finding
from core.english.answers import NEGATION
from core.english.words import is_function_word, lemma
from core.records import PEOPLE
from core.report.answers import Answer
from core.rows import Row

COLUMNS = ("captions", "caption", "objects", "truth")
WORD_OR_MARK = re.compile(r"\w+|[,.:;]")


def with_disputes(answers: Sequence[Answer]) -> list[Answer]:
    """Give each answer the references that support its flagged claims. No caption vouches for itself."""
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
    """Return whether one phrase of the reference has every word of the claim: a man who laughs is no man speaking.

    Words alone cannot vouch for a time or a denial.
    """
    claim = finding["claim"]
    is_timed = claim.get("during") or claim.get("part") or claim.get("after")
    if is_timed or claim["negated"] or NEGATION.search(reference):
        return False
    detail = claim["action"] if claim["kind"] in ("sound", "object") else claim["wording"]
    words = {word for phrase in _phrases(f"{claim['object']} {detail}") for word in phrase}
    return bool(words) and any(words <= phrase for phrase in _phrases(reference))


def _phrases(text: str) -> list[set[str]]:
    """Return the lemmas of each run of content words. A verb goes on with the last run, as in "a dog is barking"."""
    phrases: list[set[str]] = []
    for is_content, run in groupby(
        WORD_OR_MARK.findall(text.lower()), lambda word: word.isalnum() and not is_function_word(word)
    ):
        words = list(run)
        lemmas = {lemma(lemma(word, "VERB"), "NOUN") for word in words}
        is_lone_verb = lemma(words[0], "VERB") != words[0] and all(word.endswith("ly") for word in words[1:])
        if is_content and phrases and is_lone_verb:
            phrases[-1] |= lemmas
        elif is_content:
            phrases.append(lemmas)
    return phrases
