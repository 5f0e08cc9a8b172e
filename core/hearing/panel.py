"""Combine the evidence of all who listened into the chance that a sound is there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.hearing.claims import Statement
from core.hearing.evidence import rank
from core.hearing.profiles import hears_every_moment, kind_of
from core.hearing.record import Claim, Evidence, Fit, Peak, Target, Verdict
from core.hearing.rivals import everyday_scores, standardised, type_of
from core.hearing.targets import Targets, target_of
from core.hearing.verdicts import Presence
from core.hearing.windows import LONG_SECONDS, levels_in
from core.models.roles import Matrix

USUAL_SECONDS = 10  # a clip of this length has no luck to allow for


@dataclass(frozen=True)
class Clues:
    """What a fit weighs for one sound. `scores` are by kind of listener."""

    scores: dict[str, float]
    luck: float
    faint: float

    def log_odds(self, fit: Fit) -> float:
        heard = sum(fit["weights"][kind] * score for kind, score in self.scores.items())
        return heard + fit["luck"] * self.luck + fit["faint"] * self.faint + fit["intercept"]


@dataclass(frozen=True)
class Hearing:
    """The evidence of each listener, by spec, on a clip of this length."""

    by_listener: Mapping[str, Evidence]
    seconds: float

    def peak(self, phrase: str) -> Peak | None:
        peaks = (evidence.get("peaks", {}).get(phrase) for evidence in self.by_listener.values())
        return next(filter(None, peaks), None)

    def window(self, spec: str, phrase: str) -> int:
        """The listener's best window. In a long clip it is not free to choose, if another has placed the sound."""
        evidence = self.by_listener[spec]
        peak = self.peak(phrase)
        if peak and self.seconds > LONG_SECONDS and not hears_every_moment(spec):
            return int(np.argmax(levels_in(evidence["spans"], peak, self.seconds)))
        return int(np.argmax(evidence["phrases"][phrase]))

    def clues(self, target: Target) -> Clues:
        """Listeners of windows give standard scores among the everyday sounds, so that none needs a known scale."""
        phrase = target["phrase"]
        scores = {}
        for spec, evidence in self.by_listener.items():
            trace = evidence["phrases"][phrase] if hears_every_moment(spec) else standardised(evidence, [phrase])[0]
            scores[kind_of(spec)] = float(trace[self.window(spec, phrase)])
        # A long clip holds something like any sound, by luck. But luck seldom makes YAMNet sure, where its score is 0.
        weakness = max((-score for kind, score in scores.items() if hears_every_moment(kind)), default=1.0)
        luck = weakness * math.log(max(1.0, self.seconds / USUAL_SECONDS))
        return Clues(scores, luck, target["faint"])


@dataclass(frozen=True)
class Together:
    """Judges by the panel's chance. Scores and ranks are those of `lead`, whose `threshold` this is."""

    hearing: Hearing
    targets: Targets
    fit: Fit
    lead: str
    threshold: float

    @property
    def evidence(self) -> Evidence:
        everyone = self.hearing.by_listener
        return next((one for one in everyone.values() if one["transcript"] is not None), everyone[self.lead])

    def presence(self, statement: Statement, claim: Claim) -> Presence:
        target = target_of(claim, self.targets)
        phrase = target["phrase"]
        chance = round(sigmoid(self.hearing.clues(target).log_odds(self.fit)), 4)
        verdict = by_cuts(chance, self.fit["cuts"])
        evidence = self.hearing.by_listener[self.lead]
        window = self.hearing.window(self.lead, phrase)
        peak = self.hearing.peak(phrase)
        start, end = (peak["start"], peak["end"]) if peak else evidence["spans"][window]
        return Presence(
            verdict,
            self._reason(verdict, chance, target),
            score=evidence["phrases"][phrase][window],
            rank=rank(evidence, phrase, window),
            chance=chance,
            type=type_of(claim, self._everyday) if verdict == "hallucinated" else None,
            start=start,
            end=end,
            support=evidence["phrases"][phrase],
            timeline=peak["timeline"] if peak else [],
        )

    @cached_property
    def _everyday(self) -> Matrix:
        return everyday_scores(*self.hearing.by_listener.values())

    def _reason(self, verdict: Verdict, chance: float, target: Target) -> str:
        subject = "Speech" if target["sort"] == "speech" else "It"
        odds = f"({min(max(chance, 0.01), 0.99):.0%} likely to be there)"
        if verdict == "supported":
            return f"{subject} is heard {odds}"
        if verdict == "hallucinated":
            return f"{subject} is not heard {odds}"
        if target["sort"] == "faint":
            return f"It is not clearly heard, but listeners often miss a sound so brief or faint {odds}"
        if self.hearing.seconds > LONG_SECONDS:
            return f"Something like it is heard, but in so long a clip that may be luck {odds}"
        return f"Something like it is heard, but too weakly to be sure {odds}"


def by_cuts(chance: float, cuts: Sequence[float]) -> Verdict:
    low, high = cuts
    if chance < low:
        return "hallucinated"
    return "cannot_tell" if chance < high else "supported"


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
