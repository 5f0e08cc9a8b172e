"""Revise an answer so that it no longer names the objects that are not there."""

import re
from collections.abc import Collection

from core.dentist import existence
from core.dentist.quick.edits import without
from core.dentist.quick.mentions import Mention, mentions
from core.english.sentences import capitalised, listed, rewrite, sentences
from core.english.words import tag

REFERS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her)\b(?! (?:is|appears|seems) (?:an? |to be an? |\w+ (?:that|to) ))"
)


def remove(answer: str, absent: Collection[str], present: Collection[str]) -> str:
    """A supported object that would go with an absent one is named again in a sentence of its own."""
    spans, texts, subject_went = sentences(answer), [], False
    for span in spans:
        text = "" if subject_went and REFERS_BACK.match(span.text) else _without_any(span.text, absent)
        first = next(iter(_mentions(span.text)), None)
        subject_went = not text and (subject_went or bool(first and first.name in absent))
        texts.append(text)
    named = {mention.name for text in texts for mention in _mentions(text)}
    for number, span in enumerate(spans):
        lost = {m.name: m for m in _mentions(span.text) if m.name in present and m.name not in named}
        if lost:
            is_first = not any(texts[: number + 1])
            closed = re.sub(r"(?<=\w),?$", ".", texts[number])  # the last sentence may have been cut off
            texts[number] = f"{closed} {_naming(list(lost.values()), is_first)}".strip()
            named |= lost.keys()
    return rewrite(answer, zip(spans, texts, strict=True))


def denial(absent: Collection[str]) -> str:
    """What is left to say of an answer that named only absent things."""
    return " ".join(capitalised(existence.statement_about(name, present=False)) for name in absent)


def _mentions(sentence: str) -> list[Mention]:
    return mentions(sentence, tag(sentence))


def _without_any(sentence: str, absent: Collection[str]) -> str:
    while mention := next((mention for mention in _mentions(sentence) if mention.name in absent), None):
        shorter = without(sentence, tag(sentence), mention.phrase)
        sentence = shorter if len(shorter) < len(sentence) else ""
    return sentence


def _naming(lost: list[Mention], is_first: bool) -> str:
    """Each object keeps its number and adjectives, which are claims too."""
    things = []
    for mention in lost:
        words = mention.phrase.words
        thing = " ".join(word.lower for word in words if not word.is_("DT", "PRP$") and word.lower != "one")
        thing = thing.replace(" ,", ",")
        things.append(thing if mention.phrase.is_plural else existence.indefinite(thing))
    return f"There {'are' if lost[0].phrase.is_plural else 'is'} {'' if is_first else 'also '}{listed(things)}."
