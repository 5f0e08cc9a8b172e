"""A sub-question, which each kind of claim extends, and the way from the evidence on it to a verdict.

A claim is refuted `strong`ly, and may be edited; or refuted, and only marked; or it stands.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from core.dentist.calibration import sigmoid
from core.dentist.mentions import ParsedAnswer
from core.english.answers import yes_or_no
from core.english.edits import Edit
from core.english.sentences import Span
from core.records.dentist import Check, Verdict

if TYPE_CHECKING:
    from core.dentist.witness import Testimony, Witness

Place = tuple[int, int]
"""The start and end of some words of the answer."""

SUPPORT = 0.55  # the chance from which a claim is supported
CLEARLY_PREFERRED = 1.0  # logits by which the closed question must favour another colour or answer


@dataclass(frozen=True)
class Thresholds:
    """Chances that a claim is true. Under `edit` it may be edited, and under `doubt` it is refuted."""

    edit: float
    doubt: float


BY_MODEL = Thresholds(edit=0.1, doubt=0.4)  # alone, it denies many a true shirt and road


@dataclass(frozen=True)
class SubQuestion:
    """A question about the image, and the claim that it checks.

    A kind of claim is a subclass, which says how it is found, judged and mended. This class itself stands for a
    question of a language model's that no kind recognises.
    """

    kind: ClassVar[str] = "other"
    is_premise: ClassVar[bool] = False
    """Whether refuting it spares the sub-questions that presuppose its object."""

    text: str
    about: str = ""
    """The name of the object, or the letter of the option."""
    spans: tuple[Place, ...] = ()
    """Where the answer makes the claim."""
    claims_yes: bool | None = True
    """The answer's side of the question; None if that is not known."""
    presupposes: tuple[str, ...] = ()
    """The objects without which it is not worth asking."""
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
        return self.by_chance(witness.weigh(self.text), BY_MODEL)

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        """The `edits` of the kinds after this one, with its own. It may drop theirs."""
        return edits

    @classmethod
    def among(cls, checks: Iterable[Check]) -> list[Check]:
        return [check for check in checks if check["kind"] == cls.kind]

    @property
    def sought(self) -> str:
        """What a detector should look for."""
        return self.about

    def stated(self, reply: str) -> Check:
        """The check of a reply that is taken at face value."""
        if not reply:
            return self._check(reply, "unreadable", "The model's reply was empty.")
        return self._check(reply, "stated", "The model's reply is taken as it stands.")

    def by_chance(self, evidence: "Testimony", cuts: Thresholds) -> Check:
        if not evidence.reply:
            return self.stated("")
        if evidence.logit is None:
            return self._check(evidence.reply, "unsure", "The model said neither yes nor no.")
        of_yes = sigmoid(evidence.logit)
        chance = 1 - of_yes if self.claims_yes is False else of_yes
        check = self._check(evidence.reply, self._verdict(chance, cuts), f'The model answered "{evidence.reply}"')
        check["strong"] = check["verdict"] == "refuted" and chance < cuts.edit
        if evidence.is_measured:
            check["answer"] = "Yes." if of_yes >= 0.5 else "No."
            check["confidence"] = round(max(of_yes, 1 - of_yes), 3)
            check["chance"] = None if self.claims_yes is None else round(chance, 3)
            check["reason"] = self.explain(evidence, of_yes)
        if evidence.detection:
            check["witness"] = "detector"
            check["boxes"] = evidence.detection.boxes
        return check

    def explain(self, evidence: "Testimony", of_yes: float) -> str:
        if evidence.detection is None:
            return f"The model's reply puts the chance of yes at {of_yes:.0%}."
        said = "yes" if yes_or_no(evidence.reply) else "no"
        found = len(evidence.detection.boxes) or "none"
        return (
            f'The model says {said}, and the detector, looking for "{evidence.detection.label}", finds {found}, '
            f"which puts the chance of yes at {of_yes:.0%}."
        )

    def also_openly(self, witness: "Witness", open_question: str) -> Check:
        """The check of the closed question, which alone edits nothing, with the reply to an open one."""
        check = self.by_chance(witness.weigh(self.text), BY_MODEL)
        check["strong"] = False
        check["boxes"] = witness.boxes(self.about)
        check["open_question"] = open_question
        check["open_answer"] = witness.briefly(open_question)
        return check

    def _verdict(self, chance: float, cuts: Thresholds) -> Verdict:
        if chance >= SUPPORT:
            return "stated" if self.claims_yes is None else "supported"
        if self.claims_yes is None:
            return "stated" if chance < cuts.edit else "unsure"
        return "refuted" if chance < cuts.doubt else "unsure"

    def _check(self, reply: str, verdict: Verdict, reason: str) -> Check:
        return Check(
            question=self.text,
            answer=reply,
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


def settled(check: Check, verdict: Verdict, reason: str, correction: str = "") -> Check:
    """The check, with the verdict of its open question."""
    check = {**check, "verdict": verdict, "chance": None, "strong": bool(correction), "reason": reason}
    if correction:
        check["correction"] = correction
    return check


def against(check: Check, other: str, preference: float, may_replace: bool = True) -> Check:
    """A claim whose open question gave `other`, which the closed question favours by `preference` logits."""
    says = f'Asked openly, the model says "{other}"'
    if preference >= CLEARLY_PREFERRED and may_replace:
        return settled(check, "refuted", f"{says}, and prefers that when asked yes or no.", other)
    if preference > 0 or check["verdict"] != "supported":
        return settled(check, "refuted", f"{says}, but no second source is sure of that.")
    return settled(check, "unsure", f"{says}, but it also affirms the claim.")
