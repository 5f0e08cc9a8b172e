"""A sentence as the tagger read it: its words, the things or sounds that it mentions, and its clauses.

Every place counts from the start of the whole text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Literal, cast

from core.english.sentences import Span
from core.english.words import TOKEN, is_function_word

Medium = Literal["sound", "picture"]
Stance = Literal[
    "asserted", "guessed", "denied", "compared", "supposed", "reported", "remark", "frame", "refusal", "silence"
]
"""How a word is meant. A frame, such as "I hear", adds nothing. Reported words are said, sung or written."""
Role = Literal["other", "name", "scenery", "action", "colour", "count", "time", "joint"]
Joint = Literal["item", "clause", "tail"]
"""Either side of a joint between items or clauses can be removed. Of a joint before a tail, only the tail can."""
Function = Literal["other", "subject", "verb"]

CLAIMING: tuple[Stance, ...] = ("asserted", "guessed", "denied")
USUAL = ("asserted", "other")  # these are left out of stored labels


@dataclass(frozen=True)
class Word:
    """A token of a sentence, with what the tagger says of it. `tag` is its Penn part of speech."""

    text: str
    start: int
    end: int
    tag: str
    stance: Stance = "asserted"
    role: Role = "other"
    joint: Joint | None = None
    function: Function = "other"

    @property
    def lower(self) -> str:
        return self.text.lower()

    def is_(self, *tags: str) -> bool:
        """Whether its tag begins with one of `tags`: "NN" covers NNS and NNP."""
        return self.tag.startswith(tags)

    @property
    def is_plural(self) -> bool:
        return self.is_("NNS", "NNPS")

    @property
    def is_punctuation(self) -> bool:
        return not self.text[-1].isalnum()

    @property
    def is_inner_sign(self) -> bool:
        """Whether it is punctuation that parts no items or clauses, as the colon of "0:05" is."""
        return self.is_punctuation and not self.joint

    @property
    def is_content(self) -> bool:
        """Whether it carries meaning of its own, as an article, an auxiliary or a joint does not."""
        if self.joint or self.is_punctuation:
            return False
        return self.role != "other" or not is_function_word(self.lower)

    @property
    def is_claimed(self) -> bool:
        """Whether it is part of what is asserted, guessed or denied."""
        return self.stance in CLAIMING and not (self.joint or self.is_punctuation)


@dataclass(frozen=True)
class Mention:
    """One sound with all that is said of it, or the noun phrase of one visible thing."""

    words: tuple[Word, ...]
    span: Span
    is_sure: bool
    """Whether the tagger is confident enough for the mention to be judged or edited."""

    def _with_role(self, *roles: Role) -> tuple[Word, ...]:
        return tuple(word for word in self.words if word.role in roles)

    @property
    def named(self) -> tuple[Word, ...]:
        """The words that name the thing, or the source of the sound."""
        return self._with_role("name", "scenery")

    @property
    def name(self) -> str:
        return " ".join(word.lower for word in self.named)

    @property
    def action(self) -> Word | None:
        return next(iter(self._with_role("action")), None)

    @property
    def head(self) -> Word:
        """The last word of its name or, if it has none, its action."""
        return (self.named or self._with_role("action"))[-1]

    @property
    def stance(self) -> Stance:
        return self.head.stance

    @property
    def is_scenery(self) -> bool:
        """Whether it is scenery, a place or a part of something."""
        return self.head.role == "scenery"

    @property
    def colours(self) -> tuple[Word, ...]:
        return self._with_role("colour")

    @property
    def counts(self) -> tuple[Word, ...]:
        return self._with_role("count")

    @property
    def details(self) -> tuple[Word, ...]:
        """What else is claimed of it, such as "angrily" and "German"."""
        others = (word for word in self._with_role("other", "action") if word != self.action)
        return tuple(word for word in others if word.is_claimed and word.is_content)


@dataclass(frozen=True)
class Clause:
    """A clause, or a tail that leans on the clause before it, such as "holding a cup"."""

    words: tuple[Word, ...]
    span: Span
    mentions: tuple[Mention, ...]
    joint: tuple[Word, ...]
    """The words that tie it to what comes before, such as ", with"."""

    @property
    def is_tail(self) -> bool:
        return any(word.joint == "tail" for word in self.joint)

    @property
    def said(self) -> tuple[Word, ...]:
        """Its words from the first that is claimed to the last. There are none if it claims nothing."""
        claimed = [number for number, word in enumerate(self.words) if word.is_claimed]
        if not any(self.words[number].is_content for number in claimed):
            return ()
        return self.words[claimed[0] : claimed[-1] + 1]

    @property
    def stance(self) -> Stance:
        """A denial or a guess anywhere in what it says makes the whole of it one."""
        stances = [word.stance for word in self.said or self.words]
        return next((stance for stance in reversed(CLAIMING) if stance in stances), stances[0])

    @property
    def subject(self) -> tuple[Word, ...]:
        """The subject of `verb`. It is empty unless the tagger is sure of all the words before that."""
        before = tuple(word for word in self.said if self.verb and word.start < self.verb.start)
        subject = tuple(word for word in before if word.function == "subject")
        return subject if before[len(before) - len(subject) :] == subject else ()

    @property
    def verb(self) -> Word | None:
        """The finite verb of what it says, such as the "is" of "a dog is barking"."""
        verbs = [word for word in self.said if word.function == "verb"]
        return verbs[0] if len(verbs) == 1 else None


@dataclass(frozen=True)
class Parse:
    """A sentence that the tagger has read."""

    span: Span
    medium: Medium
    words: tuple[Word, ...]
    mentions: tuple[Mention, ...]

    @property
    def labels(self) -> str:
        """All that the tagger said, as text that a record can hold. `Parse.of` reads it back, with no model."""
        marks = {word: [word.tag, word.stance, word.role, word.joint or "", word.function] for word in self.words}
        for mention in self.mentions:
            marks[mention.words[0]].append(f"{len(mention.words)}{'' if mention.is_sure else '?'}")
        labels = ["/".join("" if mark in USUAL else mark for mark in own).rstrip("/") for own in marks.values()]
        return " ".join([self.medium, *labels])

    @classmethod
    def of(cls, span: Span, labels: str) -> "Parse | None":
        """The parse that has these `labels`, or None if they are not those of this sentence."""
        medium, *rest = labels.split()
        tokens = list(TOKEN.finditer(span.text))
        if len(tokens) != len(rest):
            return None
        words = []
        marks: list[Any] = [[*label.split("/"), "", "", "", "", ""][:6] for label in rest]
        for token, (tag, stance, role, joint, function, _) in zip(tokens, marks, strict=True):
            start, end = span.start + token.start(), span.start + token.end()
            own: Any = (stance or "asserted", role or "other", joint or None, function or "other")
            words.append(Word(token[0], start, end, tag, *own))
        mentions = []
        for first, (*_, length) in enumerate(marks):
            if inside := tuple(words[first : first + int(length.rstrip("?") or 0)]):
                mentions.append(Mention(inside, span.part(inside[0].start, inside[-1].end), "?" not in length))
        return cls(span, cast(Medium, medium), tuple(words), tuple(mentions))

    def text_of(self, words: Sequence[Word]) -> Span:
        """The stretch from the first of some words to the last."""
        return self.span.part(words[0].start, words[-1].end)

    def between(self, start: int, end: int) -> tuple[Word, ...]:
        """The words from one place in the text up to another."""
        return tuple(word for word in self.words if start <= word.start < end)

    def runs(self, belongs: Callable[[Word], bool]) -> list[tuple[Word, ...]]:
        """Each unbroken row of words that pass a test."""
        return [tuple(run) for passes, run in groupby(self.words, key=belongs) if passes]

    def spans(self, stance: Stance) -> list[Span]:
        """The stretches that have a stance, without the punctuation around them."""
        runs = self.runs(lambda word: word.stance == stance)
        return [self.text_of(words) for run in runs if (words := trimmed(run))]

    def says(self, stance: Stance) -> bool:
        """Whether any of its words has a stance."""
        return bool(self.spans(stance))

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        clauses: list[Clause] = []
        joint: tuple[Word, ...] = ()
        for is_joint, group in groupby(self.words, key=lambda word: word.joint in ("clause", "tail")):
            run = tuple(group)
            if is_joint:
                joint = run
            elif words := _without_full_stop(run):
                mentions = tuple(mention for mention in self.mentions if mention.head in words)
                clauses.append(Clause(words, self.text_of(words), mentions, joint if clauses else ()))
        return tuple(clauses)

    @property
    def alternatives(self) -> list[tuple[Mention, ...]]:
        """Each group of mentions that "or" joins, with any that a bare comma lists before them."""
        groups: list[tuple[Mention, ...]] = []
        for earlier, later in reversed(list(pairwise(self.mentions))):
            gap = [word.lower for word in self.between(earlier.span.end, later.span.start)]
            is_open = bool(groups) and groups[0][0] == later
            if is_open and (gap == [","] or "or" in gap[:2]) and earlier.stance == later.stance:
                groups[0] = (earlier, *groups[0])
            elif "or" in gap[:2]:
                groups.insert(0, (earlier, later))
        return groups


def trimmed(words: Sequence[Word]) -> tuple[Word, ...]:
    """Some words, without the punctuation at either end."""
    inside = [number for number, word in enumerate(words) if not word.is_punctuation]
    return tuple(words[inside[0] : inside[-1] + 1]) if inside else ()


def _without_full_stop(words: tuple[Word, ...]) -> tuple[Word, ...]:
    while words and words[-1].text in ".!?":
        words = words[:-1]
    return words
