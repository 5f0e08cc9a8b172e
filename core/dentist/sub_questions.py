"""A sub-question, which each kind of claim extends, and the way from the testimony on it to a verdict.

A claim is refuted `strong`ly, and may be edited; or refuted, and only marked; or not confirmed; or supported.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from core.chances import sigmoid
from core.dentist.mentions import ParsedAnswer
from core.english.edits import Edit
from core.english.sentences import Span, capitalised, listed
from core.records.dentist import Check, Verdict

if TYPE_CHECKING:
    from core.dentist.witness import Testimony, Witness

Place = tuple[int, int]
"""The start and end of some words of the answer."""


@dataclass(frozen=True)
class Thresholds:
    """Chances that a claim is true. Under `strong` it may be edited, and under `doubt` it is refuted."""

    strong: float
    doubt: float
    support: float = 0.55
    prior: float = 0.0
    """The logit of a claim's being true before any witness is heard. The fits take it to be 0."""


# Three in four of the facts in models' answers are true, by FaithScore. For the cuts, see docs/dentist-figures.md.
BY_TWO_MODELS = Thresholds(strong=0.15, doubt=0.45, support=2 / 3, prior=math.log(3))
BY_ONE_MODEL = Thresholds(strong=0.1, doubt=0.4)


@dataclass(frozen=True)
class SubQuestion:
    """A question about the image, and the claim that it checks.

    A kind of claim is a subclass, which says how it is found, judged and mended. This class itself stands for a
    question of a language model's that no kind recognises.
    """

    kind: ClassVar[str] = "other"

    text: str
    about: str = ""
    """The name of the object, or the letter of the option."""
    spans: tuple[Place, ...] = ()
    """Where the answer makes the claim."""
    claims_yes: bool | None = True
    """The answer's side of the question; None if that is not known."""
    presupposes: tuple[str, ...] = ()
    """The texts of other sub-questions. If one of them is refuted, this one is not asked."""
    is_closed: bool = True
    """Whether it takes a yes or a no. The reply to any other is taken at face value."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence["SubQuestion"]) -> Iterable["SubQuestion"]:
        """The answer's claims of this kind. `found` has those of the kinds before it."""
        return ()

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> "SubQuestion | None":
        """A language model's sub-question about `passage`, if it is of this kind."""
        return None

    def judge(self, witness: "Witness") -> Check:
        return self.by_chance(self.testimony(witness))

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        """The `edits` of the kinds after this one, with its own. It may drop theirs."""
        return edits

    @classmethod
    def among(cls, checks: Iterable[Check]) -> list[Check]:
        return [check for check in checks if check["kind"] == cls.kind]

    @property
    def sought(self) -> str:
        """The object's name, if the question asks only whether that is there."""
        return ""

    def testimony(self, witness: "Witness") -> "Testimony":
        return witness.weigh(self.text, self.sought)

    def thresholds(self, testimony: "Testimony") -> Thresholds:
        return BY_TWO_MODELS if testimony.has_second_model else BY_ONE_MODEL

    @property
    def key(self) -> tuple[str, bool | None]:
        """What it shares with a repeat of its claim."""
        return " ".join(self.text.lower().split()), self.claims_yes

    @property
    def closed_questions(self) -> tuple[str, ...]:
        """Those that `judge` is sure to put, which can share a pass through each model."""
        return (self.text,) if self.is_closed else ()

    def by_chance(self, testimony: "Testimony") -> Check:
        if testimony.logit is None and not testimony.reply:
            return self.stated("")
        if testimony.logit is None:
            return self.check("unsure", "The model said neither yes nor no.", testimony.reply)
        side = {True: 1, False: -1, None: 0}[self.claims_yes]
        of_yes = sigmoid(testimony.logit + side * self.thresholds(testimony).prior)
        chance = 1 - of_yes if self.claims_yes is False else of_yes
        verdict = self.verdict(chance, testimony)
        check = self.check(verdict, f"{testimony.account}.", "Yes." if of_yes >= 0.5 else "No.")
        check["strong"] = verdict == "refuted" and chance < self.thresholds(testimony).strong
        if testimony.is_measured:
            check["confidence"] = round(max(of_yes, 1 - of_yes), 3)
        if testimony.is_measured and self.claims_yes is not None:
            check["chance"] = round(chance, 3)
            check["reason"] = f"{testimony.account}, so the claim is {_per_cent(chance)} likely."
        if testimony.detection:
            check["witness"] = "detector"
            check["boxes"] = testimony.detection.boxes
        return check

    def with_closer_look(self, witness: "Witness") -> Check:
        """The check on the whole image, unless that does not affirm the question and a part of the image does."""
        whole = self.testimony(witness)
        if whole.is_yes:
            return self.by_chance(whole)
        for part in witness.tiles(self.text):
            closer = self.testimony(part)
            if (closer.logit or 0.0) > max(0.0, whole.logit or 0.0):
                return self.by_chance(replace(closer, where="in one part of the image"))
        return self.by_chance(whole)

    def stated(self, reply: str) -> Check:
        """The check of a reply that is taken at face value."""
        if not reply:
            return self.check("unreadable", "The model's reply was empty.")
        return self.check("stated", "The model's reply is taken as it stands.", reply)

    def unchecked(self, why: str) -> Check:
        return {**self.check("unchecked", why), "question": "", "about": ""}

    def check(self, verdict: Verdict, reason: str, answer: str = "") -> Check:
        return Check(
            question=self.text,
            answer=answer,
            confidence=None,
            verdict=verdict,
            kind=self.kind,
            about=self.about,
            witness="model",
            boxes=[],
            spans=[list(span) for span in self.spans],
            chance=None,
            strong=False,
            reason=reason,
        )

    def verdict(self, chance: float, testimony: "Testimony") -> Verdict:
        """Nothing is refuted that every witness affirms, or supported that any disputes."""
        thresholds = self.thresholds(testimony)
        if self.claims_yes is None:
            return "stated" if not thresholds.strong <= chance < thresholds.support else "unsure"
        is_disputed = (not self.claims_yes) in testimony.sides.values()
        if chance < thresholds.doubt and set(testimony.sides.values()) != {self.claims_yes}:
            return "refuted"
        return "supported" if chance >= thresholds.support and not is_disputed else "unsure"


def settled(check: Check, verdict: Verdict, reason: str, correction: str = "") -> Check:
    """The check, with a verdict that rests on more than its chance."""
    check = {**check, "verdict": verdict, "chance": None, "confidence": None, "strong": bool(correction)}
    check["reason"] = reason
    check["answer"] = {"supported": "Yes.", "refuted": "No."}.get(verdict, check["answer"])
    if correction:
        check["correction"] = correction
    return check


def who_said(says: dict[str, str], verb: str = "say") -> str:
    """Such as "The model and BLIP say red", of each witness's words."""
    parts = []
    for words in dict.fromkeys(says.values()):
        names = [name for name in says if says[name] == words]
        parts.append(f"{listed(names)} {verb if names[1:] else verb + 's'} {words}")
    return capitalised(listed(parts))


def _per_cent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
