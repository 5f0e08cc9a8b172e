"""How many of an object there are. A number is replaced only by one that every witness gives, the detector too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist import existence
from core.dentist.kinds.thing import corrected_places
from core.dentist.mentions import Mention, Parsed, ParsedAnswer, respelt
from core.dentist.panel import DETECTOR, MODEL, Panel, who_said
from core.dentist.sub_questions import Place, SubQuestion, settled, standing
from core.english.answers import plain_words
from core.english.edits import Edit
from core.english.sentences import Span
from core.english.words import Word, at, in_letters, number_in, plural

INEXACT = ("least", "most", "than", "about", "around", "over", "or", "to", "other", "another")


@dataclass(frozen=True)
class Count(SubQuestion):
    kind = "count"

    count: int = 0
    is_total: bool = True
    """Whether the number is of all such things, as "two men wave" need not be."""

    @classmethod
    def of(cls, name: str, count: int, span: Place, is_total: bool = True) -> "Count":
        text = f"Are there {in_letters(count)} {plural(name)} in the image?"
        if count == 1:
            text = f"Is there only one {name} in the image?"
        return cls(text, name, (span,), presupposes=(existence.question_about(name),), count=count, is_total=is_total)

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        name = existence.counted(answer.question)
        words = plain_words(answer.text)
        if answer.is_short and name and len(words) == 1 and (count := number_in(words[0])):
            yield cls.of(name, count, answer.whole)
        for sentence in answer.sentences:
            is_total = any(word.is_("EX") or word.lower in ("only", "total") for word in sentence.words)
            for mention in sentence.mentions:
                for word, count in _numbers(sentence, mention):
                    yield cls.of(mention.name, count, sentence.place([word]), is_total)

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        first, _, name = existence.sought(text).partition(" ")
        if name and (count := number_in(first)):
            return replace(cls.of(name, count, (passage.start, passage.end), is_total=False), text=text)
        return None

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        """Each witness counts for itself. A claim that any of them disputes gets no tick."""
        question = f"How many {plural(self.about)} are there?"
        replies = panel.openly(question)
        counts = {who: next(filter(None, map(number_in, plain_words(reply))), 0) for who, reply in replies.items()}
        detection = panel.detection(self.about)
        found = len(panel.boxes(self.about))
        if detection and (found < self.count or detection.label == self.about):  # of more people, two may be men
            counts[DETECTOR] = found
        counts = {who: count for who, count in counts.items() if count}
        if not counts:
            return super().judge(panel)
        reason = who_said({who: str(count) for who, count in counts.items()}, "count") + "."
        check = standing(self.finding("cannot_tell", ""), reason)
        check.update({"open_question": question, "open_answer": replies[MODEL], "boxes": panel.boxes(self.about)})
        check["witnesses"] = {who: count == self.count for who, count in counts.items()}
        others = [count for count in counts.values() if count != self.count]
        if not others:
            return settled(check, "supported", reason)
        if 2 * len(others) < len(counts) or min(others) < self.count < max(others):
            return check
        is_agreed = len(others) == len(counts) > 1 and len(set(others)) == 1
        may_replace = is_agreed and DETECTOR in counts and (self.is_total or others[0] < self.count)
        return settled(check, "cannot_tell", reason, str(others[0]) if may_replace else "")

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        return edits + corrected_places(answer, cls.among(checks), _recounted)


def _numbers(sentence: Parsed, mention: Mention) -> Iterator[tuple[Word, int]]:
    """The word "one" is a count only after "only" or "just", since "one man waves" says nothing of the others."""
    phrase = mention.phrase
    for number in range(phrase.first, phrase.stop):
        word = sentence.words[number]
        count = number_in(word.lower)
        before = at(sentence.words, number - 1).lower
        if count is None or before in INEXACT:
            continue
        is_single = count == 1 and (before in ("only", "just") or word.lower == "single")
        if is_single or (count > 1 and phrase.is_plural):
            yield word, count


def _recounted(sentence: Parsed, inside: range, count: str) -> list[Edit]:
    number = inside.start
    word = sentence.words[number]
    mention = next(one for one in sentence.mentions if one.phrase.first <= number < one.phrase.stop)
    is_itemised = any(later.lower in ("one", "both", "other", "another") for later in sentence.words[number + 1 :])
    if not mention.phrase.is_plural or is_itemised:
        return []
    if count == "1":
        return _made_single(sentence.words, mention, word)
    return [respelt(word, count)]


def _made_single(words: Sequence[Word], mention: Mention, number: Word) -> list[Edit]:
    """Only where no verb or pronoun after it would have to change too."""
    phrase = mention.phrase
    is_needed = any(later.is_("VB", "PRP") or later.lower in ("each", "together") for later in words[phrase.stop :])
    if is_needed or phrase.words[0] != number:
        return []
    noun = phrase.words[-1]
    edits = [respelt(number, "1"), respelt(noun, existence.one(noun.lower))]
    for earlier in words[max(0, phrase.first - 2) : phrase.first]:
        if earlier.lower == "are" and any(word.is_("EX") for word in words[: phrase.first]):
            edits.append(respelt(earlier, "is"))
    return edits
