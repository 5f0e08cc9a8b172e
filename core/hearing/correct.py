"""Correct an answer by removing whole false items, clauses and sentences, or by turning a yes or a no round."""

from collections.abc import Mapping, Sequence

from core.claims import Finding, Sentence, findings, places_of
from core.english.edits import Edit
from core.english.parse import Parse, Word
from core.english.reader import PlainAnswer, read
from core.english.removal import removals
from core.english.sentences import Span, sentences
from core.english.words import TOKEN

OPPOSITES = {"yes": "no", "no": "yes", "Yes": "No", "No": "Yes", "YES": "NO", "NO": "YES"}


def corrections(answer: str, question: str, checked: Sequence[Sentence], tags: Mapping[str, str]) -> list[Edit]:
    """Return the edits of a raw reply. What cannot be removed safely is left, and so only marked.

    Args:
        answer: The raw reply.
        question: What it replies to.
        checked: Its sentences, with their verdicts.
        tags: The tagger's labels of each plain sentence, by its text.
    """
    found = [finding for finding in findings(checked) if finding["claim"]["kind"] != "detail"]
    refuted = [finding for finding in found if finding["verdict"] == "hallucinated"]
    if not refuted:
        return []
    plain = read(answer, question)
    parses = [Parse.of(span, tags.get(span.text, "sound")) or _untagged(span) for span in sentences(plain.text)]
    false = _words_of(refuted, plain, parses)
    kept = _words_of([finding for finding in found if finding not in refuted], plain, parses) - false
    kept |= {mention.head for parse in parses for mention in parse.mentions if false.isdisjoint(mention.words)}

    replies = [word for one in refuted for place in places_of(one) if (word := _reply_word_at(place, plain, parses))]
    edits = []
    for parse in parses:
        if reply := next((word for word in replies if word in parse.words), None):
            turned = _answered_again(parse, reply, kept)
            edits += turned
            is_word_alone = turned and turned[0]["end"] == reply.end  # then the rest is corrected like any sentence
            false -= {reply} if is_word_alone else set(parse.words)
            kept |= {reply}
    return plain.edits([*edits, *removals(plain.text, parses, false, kept)])


def _untagged(span: Span) -> Parse:
    """Read a sentence that has no labels as one piece, which can only be removed whole."""
    words = (Word(one[0], span.start + one.start(), span.start + one.end(), "") for one in TOKEN.finditer(span.text))
    return Parse(span, "sound", tuple(words), ())


def _words_of(found: Sequence[Finding], plain: PlainAnswer, parses: Sequence[Parse]) -> set[Word]:
    places = [plain.in_text(*place) for finding in found for place in places_of(finding)]
    return {word for parse in parses for place in places for word in parse.between(*place)}


def _reply_word_at(place: Sequence[int], plain: PlainAnswer, parses: Sequence[Parse]) -> Word | None:
    """Return the yes, the no or the letter on which a claim is placed, if it is."""
    words = [word for parse in parses for word in parse.between(*plain.in_text(*place))]
    return words[0] if len(words) == 1 and (words[0].text in OPPOSITES or len(words[0].text) == 1) else None


def _answered_again(parse: Parse, reply: Word, kept: set[Word]) -> list[Edit]:
    """Turn a false yes or no round. A false letter stays, and so does the no of "No, I only hear drums"."""
    if reply.text not in OPPOSITES or (kept and reply.lower == "no"):
        return []
    if reply == parse.words[0] and kept.isdisjoint(parse.words):  # the rest only said the same again
        return [Edit(start=reply.start, end=parse.span.end, text=f"{OPPOSITES[reply.text]}.")]
    return [Edit(start=reply.start, end=reply.end, text=OPPOSITES[reply.text])]
