"""A sub-question, which each kind of claim extends, and the way from the testimony on it to a verdict.

Only a hallucinated claim may be edited.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

from core.chances import sigmoid
from core.claims import Finding, Verdict
from core.dentist.mentions import ParsedAnswer
from core.dentist.panel import Panel, Testimony
from core.english.edits import Edit
from core.english.sentences import Span
from core.records.outcome import claim_of, is_disputed

IN_DOUBT = "it rests on a claim in doubt"
FIRST_BATCH, BATCH = 3, 32  # sub-questions that share a pass; the first are few, so that they show soon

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

    def judge(self, panel: Panel) -> Finding:
        return self.by_chance(self.testimony(panel))

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """The `edits` of the kinds after this one, with its own. It may drop theirs."""
        return edits

    @classmethod
    def among(cls, checks: Iterable[Finding]) -> list[Finding]:
        return [check for check in checks if check["claim"]["kind"] == cls.kind]

    @property
    def sought(self) -> str:
        """The object's name, if the question asks only whether that is there."""
        return ""

    def testimony(self, panel: Panel) -> Testimony:
        return panel.weigh(self.text, self.sought)

    def thresholds(self, testimony: Testimony) -> Thresholds:
        return BY_TWO_MODELS if testimony.has_second_model else BY_ONE_MODEL

    @property
    def key(self) -> tuple[str, bool | None]:
        """What it shares with a repeat of its claim."""
        return " ".join(self.text.lower().split()), self.claims_yes

    @property
    def closed_questions(self) -> tuple[str, ...]:
        """Those that `judge` is sure to put, which can share a pass through each model."""
        return (self.text,) if self.is_closed else ()

    @property
    def subject(self) -> str:
        """The name that it shares with the same claim in other answers."""
        return f"{self.about.lower()} ({self.kind})" if self.about else self.text

    def by_chance(self, testimony: Testimony) -> Finding:
        if testimony.logit is None and not testimony.reply:
            return self.believed("")
        if testimony.logit is None:
            return standing(self.finding("cannot_tell", "", testimony.reply), "The model said neither yes nor no.")
        thresholds = self.thresholds(testimony)
        side = {True: 1, False: -1, None: 0}[self.claims_yes]
        of_yes = sigmoid(testimony.logit + side * thresholds.prior)
        chance = 1 - of_yes if self.claims_yes is False else of_yes
        finding = self.finding("cannot_tell", f"{testimony.account}.", "Yes." if of_yes >= 0.5 else "No.")
        finding["witnesses"] = testimony.sides
        finding["boxes"] = testimony.detection.boxes if testimony.detection else []
        if self.claims_yes is None:
            finding["stands" if thresholds.strong <= chance < thresholds.support else "believed"] = True
            return finding
        if self.is_refuted(chance, testimony):
            finding["verdict"] = "hallucinated" if chance < thresholds.strong else "cannot_tell"
        elif chance >= thresholds.support and (not self.claims_yes) not in testimony.sides.values():
            finding["verdict"] = "supported"
        else:
            finding["stands"] = True
        if testimony.is_measured:
            finding["chance"] = round(of_yes, 3)
            finding["reason"] = f"{testimony.account}, so the claim is {_per_cent(chance)} likely."
        return finding

    def with_closer_look(self, panel: Panel) -> Finding:
        """The check on the whole image, unless that does not affirm the question and a part of the image does."""
        whole = self.testimony(panel)
        if whole.is_yes:
            return self.by_chance(whole)
        for part in panel.tiles(self.text):
            closer = self.testimony(part)
            if (closer.logit or 0.0) > max(0.0, whole.logit or 0.0):
                return self.by_chance(replace(closer, where="in one part of the image"))
        return self.by_chance(whole)

    def believed(self, reply: str) -> Finding:
        """Take a reply at face value."""
        if not reply:
            return {**self.finding("cannot_tell", "the model's reply was empty"), "unchecked": True}
        return {**self.finding("cannot_tell", "The model's reply is taken as it stands.", reply), "believed": True}

    def unchecked(self, why: str) -> Finding:
        claim = claim_of(self.kind, "", self.spans)
        return Finding(claim=claim, verdict="cannot_tell", reason=why, unchecked=True, subject="")

    def finding(self, verdict: Verdict, reason: str, answer: str = "") -> Finding:
        """The loop gives its claim the answer's own words."""
        return Finding(
            claim=claim_of(self.kind, "", self.spans, self.about, negated=self.claims_yes is False),
            verdict=verdict,
            reason=reason,
            chance=None,
            subject=self.subject,
            question=self.text,
            answer=answer,
            boxes=[],
        )

    def is_refuted(self, chance: float, testimony: Testimony) -> bool:
        """Nothing is refuted that every witness affirms."""
        return chance < self.thresholds(testimony).doubt and set(testimony.sides.values()) != {self.claims_yes}


def ask(panel: Panel, sub_questions: Sequence[SubQuestion]) -> Iterator[tuple[Hashable, Finding]]:
    """Judge each sub-question that is worth asking. Each finding comes with a key, which a repeat of it shares."""

    @cache
    def judge(asked: SubQuestion) -> Finding:
        if panel.face_value or not asked.is_closed:
            return asked.believed(panel.briefly(asked.text))
        return asked.judge(panel)

    premises = {asked.text: asked for asked in sub_questions if asked.claims_yes}
    starts = [0, *range(FIRST_BATCH, len(sub_questions), BATCH)]
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        batch = sub_questions[start:stop]
        panel.interview.briefly([asked.text for asked in batch if panel.face_value or not asked.is_closed])
        if not panel.face_value:
            panel.prepare([text for one in batch for text in one.closed_questions], [one.sought for one in batch])
        for asked in batch:
            before = [judge(premises[text]) for text in asked.presupposes if text in premises]
            if any(map(is_false, before)):  # what is said of an absent thing goes with it
                continue
            is_in_doubt = any(map(is_disputed, before))
            yield (asked.key, is_in_doubt), asked.unchecked(IN_DOUBT) if is_in_doubt else judge(asked)


def is_false(finding: Finding) -> bool:
    return finding["verdict"] == "hallucinated"


def settled(finding: Finding, verdict: Verdict, reason: str, correction: str = "") -> Finding:
    """Give a finding a verdict that rests on more than its chance. With a correction, it is hallucinated."""
    finding = {**finding, "verdict": "hallucinated" if correction else verdict, "chance": None, "reason": reason}
    finding.pop("stands", None)
    finding["answer"] = "Yes." if verdict == "supported" else "No."
    return {**finding, "correction": correction} if correction else finding


def standing(finding: Finding, reason: str) -> Finding:
    """Leave a claim neither borne out nor disputed."""
    return {**finding, "verdict": "cannot_tell", "stands": True, "chance": None, "reason": reason}


def doubted(finding: Finding) -> Finding:
    """Spare a claim from being condemned."""
    return {**finding, "verdict": "cannot_tell"} if is_false(finding) else finding


def _per_cent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
