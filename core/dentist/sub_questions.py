"""A sub-question, which each kind of claim extends, and the way from the testimony on it to a verdict."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from core.claims import Finding, Verdict, claim_of
from core.dentist.panel import Panel, Testimony
from core.dentist.reading import ParsedAnswer, Place
from core.english.edits import Edit
from core.english.sentences import Span
from core.fits import by_cuts, sigmoid

PRIOR = math.log(3)  # the fits are balanced, but three in four of the facts in models' answers are true, by FaithScore
BATCH = 32  # sub-questions that share a pass


@dataclass(frozen=True)
class SubQuestion:
    """A question about the image, and the claim that it checks.

    A kind of claim is a subclass, which says how it is found, judged and mended. This class itself stands for a
    question of a language model's that no kind recognises.
    """

    kind: ClassVar[str] = "other"
    is_the_answer: ClassVar[bool] = False
    """Whether the claim is the reply to the user's question, and not something that is said beside it."""
    can_be_batched: ClassVar[bool] = True
    """Whether `judge` is sure to put `text` to the models, so that it can share their pass with others."""
    asks_if_there: ClassVar[bool] = False
    subject_form: ClassVar[str] = "{about} ({kind})"
    """How the same claim is named across answers."""

    text: str
    about: str = ""
    """The name of the object, or the letter of the option."""
    spans: tuple[Place, ...] = ()
    claims_yes: bool | None = True
    """The answer's side of the question; None if that is not known."""
    presupposes: tuple[Hashable, ...] = ()
    """The keys of other sub-questions. This one is asked only if their claims are supported."""
    is_closed: bool = True
    """Whether it takes a yes or a no. The reply to any other is taken at face value."""
    is_hedged: bool = False

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence["SubQuestion"]) -> Iterable["SubQuestion"]:
        """Find the answer's claims of this kind. `found` has those of the kinds before it."""
        return ()

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> "SubQuestion | None":
        """Make sense of a language model's sub-question about `passage`, if it is of this kind."""
        return None

    def judge(self, panel: Panel) -> Finding:
        return self.by_chance(self.testimony(panel))

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """Add this kind's edits to those of the kinds after it. By default, a correction replaces its claim's words."""
        return edits + [answer.swapped(one["claim"]["span"], one["correction"]) for one in cls.corrected(findings)]

    @classmethod
    def corrected(cls, findings: Iterable[Finding]) -> list[Finding]:
        """Pick the findings of this kind that allow an edit. An empty correction is a removal."""
        return [finding for finding in findings if finding["claim"]["kind"] == cls.kind and "correction" in finding]

    @property
    def sought(self) -> str:
        """The object's name, if the question asks only whether that is there."""
        return self.about if self.asks_if_there else ""

    @property
    def key(self) -> Hashable:
        """What it shares with a repeat of its claim."""
        return self.sought or " ".join(self.text.lower().split()), self.claims_yes, self.is_hedged

    def testimony(self, panel: Panel) -> Testimony:
        return panel.weigh(self.text, self.sought)

    def with_closer_look(self, panel: Panel) -> Testimony:
        """Take the testimony on the whole image, unless that is no yes and a part of the image gives one."""
        whole = self.testimony(panel)
        if whole.is_yes:
            return whole
        for part in panel.tiles(self.text):
            closer = self.testimony(part)
            if (closer.logit or 0.0) > max(0.0, whole.logit or 0.0):
                return replace(closer, where="in one part of the image")
        return whole

    def by_chance(self, testimony: Testimony, prior: float = PRIOR) -> Finding:
        """Give the verdict of the claim's chance, which is held in doubt where the witnesses do not allow more."""
        if testimony.logit is None:
            return {**self.finding("cannot_tell", "the model said neither yes nor no"), "unchecked": True}
        if self.claims_yes is None:
            return self.believed("Yes." if testimony.logit >= 0 else "No.")
        fitted = round(sigmoid(prior + (testimony.logit if self.claims_yes else -testimony.logit)), 3)
        chance = fitted
        low, high = testimony.cuts
        if not testimony.agree_on(not self.claims_yes):
            chance = max(chance, low)
        if not testimony.bear_out(self.claims_yes):
            chance = min(chance, round(high - 0.01, 3))

        of_yes = chance if self.claims_yes else round(1 - chance, 3)
        is_given = testimony.is_measured and chance == fitted
        reason = testimony.account + (f", so the claim is {_per_cent(chance)} likely." if is_given else ".")
        finding = self.finding(by_cuts(chance, testimony.cuts), reason, "Yes." if of_yes >= 0.5 else "No.")
        finding |= {
            "chance": of_yes if testimony.is_measured else None,
            "witnesses": testimony.sides,
            "boxes": testimony.detection.boxes if testimony.detection else [],
        }
        if finding["verdict"] == "cannot_tell" and chance >= 0.5:
            finding["stands"] = True
        return finding

    def finding(self, verdict: Verdict, reason: str, answer: str = "") -> Finding:
        """Make a finding of this claim. The loop fills in the claim's wording."""
        claim = claim_of(self.kind, "", self.spans, self.about, negated=self.claims_yes is False)
        return Finding(
            claim={**claim, "hedged": self.is_hedged},
            verdict=verdict,
            reason=reason,
            chance=None,
            subject=self.subject_form.format(about=self.about.lower(), kind=self.kind, text=self.text)
            if self.about
            else self.text,
            question=self.text,
            answer=answer,
            boxes=[],
        )

    def believed(self, reply: str) -> Finding:
        """Take a reply at face value."""
        if not reply:
            return {**self.finding("cannot_tell", "the model's reply was empty"), "unchecked": True}
        return {**self.finding("cannot_tell", "The model's reply is taken as it stands.", reply), "believed": True}

    def unchecked(self, why: str) -> Finding:
        return {**self.finding("cannot_tell", why), "question": "", "unchecked": True}


def ask(panel: Panel, sub_questions: Sequence[SubQuestion]) -> Iterator[tuple[Hashable, Finding]]:
    """Judge each sub-question after those that it presupposes.

    Each finding comes with what its repeats share. A claim that a doubt kept from being asked is new once it is asked.
    """
    verdicts: dict[Hashable, Verdict] = {}
    waiting = list(sub_questions)
    while waiting:
        unjudged = {asked.key for asked in waiting}
        batch = [asked for asked in waiting if unjudged.isdisjoint(set(asked.presupposes) - {asked.key})][:BATCH]
        waiting = [asked for asked in waiting if asked not in batch]
        premises = {asked: {verdicts.get(key, "supported") for key in asked.presupposes} for asked in batch}
        _prepare(panel, [asked for asked in batch if premises[asked] <= {"supported"}])
        for asked in batch:
            if "hallucinated" in premises[asked]:  # what is said of an absent thing goes with it
                verdicts[asked.key] = "hallucinated"
                continue
            is_in_doubt = "cannot_tell" in premises[asked]
            finding = asked.unchecked("it rests on a claim in doubt") if is_in_doubt else _judge(panel, asked)
            verdicts[asked.key] = finding["verdict"]
            yield (asked.key, is_in_doubt), finding


def key_of_thing(name: str) -> Hashable:
    """Give the key of the plain claim that a thing is there."""
    return name, True, False


def is_false(finding: Finding) -> bool:
    return finding["verdict"] == "hallucinated"


def in_doubt(finding: Finding, reason: str, stands: bool = True) -> Finding:
    """Put a claim in doubt for more than its chance. It `stands` if the evidence does not lean against it."""
    finding = {**finding, "verdict": "cannot_tell", "stands": stands, "chance": None, "reason": reason}
    finding.pop("correction", None)
    return finding


def _prepare(panel: Panel, batch: Sequence[SubQuestion]) -> None:
    """Ask questions together, so that they share one pass through each model."""
    panel.interview.briefly([asked.text for asked in batch if panel.face_value or not asked.is_closed])
    if not panel.face_value:
        panel.prepare(
            [asked.text for asked in batch if asked.is_closed and asked.can_be_batched],
            [asked.sought for asked in batch],
        )


def _judge(panel: Panel, asked: SubQuestion) -> Finding:
    """A guess gets neither a tick nor a cross, and the small witnesses condemn only what a photograph lacks."""
    if panel.face_value or not asked.is_closed:
        return asked.believed(panel.briefly(asked.text))
    finding = asked.judge(panel)
    if asked.is_hedged and finding["verdict"] == "supported":
        return asked.unchecked("a guess")
    if asked.is_hedged and is_false(finding):
        return in_doubt(finding, "The witnesses do not see it, but the answer only guesses.", stands=False)
    if is_false(finding) and asked.kind != "text" and not panel.is_photograph:
        return in_doubt(finding, "The witnesses do not see it, but they know only photographs well.", stands=False)
    return finding


def _per_cent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
