"""The evidence of one listener or of several, read together for one sound at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.claims import Claim, Type
from core.hearing.calibration import Features, offset_of
from core.hearing.evidence import LONG_SECONDS, NEARLY_AS_CLEAR, levels_in, standardised
from core.hearing.vocabulary import PHRASES, SPEECH, VOCABULARY, Query, Sought, Targets, relation, sought_for, target_of
from core.models.listeners import kind_of
from core.models.roles import Matrix
from core.records.hear import TYPES, Fit, Peak, Scores, Sibling, SoundRecord, Target, results_of

USUAL_SECONDS = 10  # the length of clip beyond which the best window rises by chance
MOST_MARGIN = 2.0  # a sound that leads its sibling by more is no surer for it
TYPE_SHARPNESS = 3.0  # one standard deviation makes an everyday sound e³ times as likely to be the true one
TYPE_SHARE = 0.6  # of that likelihood, which the sounds that imply a type must hold before it is given


@dataclass(frozen=True)
class Pooled:
    """`evidence` is by listener, on a clip of this length."""

    evidence: Mapping[str, Scores]
    targets: Targets
    seconds: float

    @classmethod
    def of(cls, record: SoundRecord, listeners: Sequence[str]) -> "Pooled":
        """Those of `listeners` that were asked."""
        results = results_of(record)
        evidence = {spec: results[spec]["evidence"] for spec in listeners if spec in results}
        return cls(evidence, record.get("targets", {}), record["input"]["seconds"])

    @cached_property
    def peaks(self) -> Mapping[str, Peak]:
        """Empty unless a listener hears every moment."""
        return next((evidence["peaks"] for evidence in self.evidence.values() if "peaks" in evidence), {})

    @cached_property
    def voiced(self) -> list[list[float]]:
        return next((evidence["voiced"] for evidence in self.evidence.values() if "voiced" in evidence), [])

    def target(self, claim: Claim) -> Target:
        return target_of(claim, self.targets)

    def sought(self, claim: Claim) -> Sought:
        """Only a listener that hears every moment can be held to a time."""
        sought = sought_for(claim, self.targets, self.seconds)
        return sought if sought.key in self.peaks else Sought(sought.phrase, None, claim)

    def was_asked(self, listener: str, sought: Sought) -> bool:
        evidence = self.evidence[listener]
        return sought.key in evidence.get("asked", evidence["phrases"])

    def window(self, listener: str, sought: Sought) -> int:
        """A listener's best window. In a long clip it is not free to choose, if another has placed the sound."""
        evidence = self.evidence[listener]
        if sought.key in self.peaks and self.seconds > LONG_SECONDS and "peaks" not in evidence:
            return int(np.argmax(levels_in(evidence["spans"], self.peaks[sought.key], self.seconds)))
        return int(np.argmax(evidence["phrases"][sought.key]))

    def sibling(self, listener: str, sought: Sought) -> Sibling | None:
        """From the listener's own ontology, or else the best of the everyday sounds that are near in meaning."""
        evidence = self.evidence[listener]
        if "peaks" in evidence:
            return evidence["peaks"][sought.key].get("sibling")
        siblings = self.target(sought.claim).get("siblings")
        if not siblings:
            return None
        own, *others = standardised(evidence, [sought.key, *siblings])[:, self.window(listener, sought)].tolist()
        sound = VOCABULARY[PHRASES.index(siblings[int(np.argmax(others))])]
        kind = relation(sought.claim, sound) or "A"
        return Sibling(wording=sound.wording, margin=own - max(others), type=kind, clear=False)

    def features(self, sought: Sought) -> Features:
        """Listeners of windows give standard scores among the everyday sounds, so that none needs a known scale."""
        faint = self.target(sought.claim)["faint"]
        there = {"intercept": 1.0, "faint": faint, "luck": math.log(max(1.0, self._tries(sought)))}
        detail = {"intercept": 1.0, "faint": faint}
        for listener, evidence in self.evidence.items():
            if not self.was_asked(listener, sought):
                continue
            kind = kind_of(listener)
            window = self.window(listener, sought)
            if "peaks" in evidence:
                there[kind] = evidence["phrases"][sought.key][window]
                there["luck"] *= -there[kind]  # a long clip holds something like any sound, but seldom a score near 0
            else:
                there |= {kind: float(standardised(evidence, [sought.key])[0, window]), offset_of(kind): 1.0}
            if sibling := self.sibling(listener, sought):
                detail |= {kind: min(sibling["margin"], MOST_MARGIN), offset_of(kind): 1.0}
        peak = self.peaks.get(sought.key)
        if peak and "sustained" in peak:
            there |= {"sustained": peak["sustained"], "masking": peak["masking"]}
            there["speech"] = -peak["sustained"] * (sought.phrase == SPEECH)  # a little is heard in almost anything
        return Features(there, detail if peak and "sibling" in peak else {})

    def open_phrases(self, query: Query, fit: Fit) -> set[str]:
        """Those that these listeners leave between the fit's cuts. Another's window is too long to check a time."""
        sounds = [self.sought(claim) for statement in query.statements for claim in statement.sounds]
        untimed = [sought for sought in sounds if not sought.during and sought.key in self.peaks]
        low, high = fit["cuts"]
        return {sought.phrase for sought in untimed if low <= self.features(sought).chance(fit) < high}

    def type_of(self, claim: Claim) -> Type | None:
        """Weigh the everyday sounds that share the claim's object, those that share its action, and the rest."""
        shares = dict.fromkeys(TYPES, 0.0)
        for sound, share in zip(VOCABULARY, self._everyday, strict=True):
            if kind := relation(claim, sound):
                shares[kind] += share
        likeliest = max(shares, key=shares.__getitem__)
        return likeliest if shares[likeliest] >= TYPE_SHARE else None

    def _tries(self, sought: Sought) -> float:
        """How many usual clips were searched for each that holds the sound. One that keeps coming back is no fluke."""
        start, end = sought.during or (0, self.seconds)
        peak = self.peaks.get(sought.key)
        if not (peak and "sustained" in peak):
            return (end - start) / USUAL_SECONDS
        timeline = np.array(peak["timeline"])
        moments = np.flatnonzero(timeline >= NEARLY_AS_CLEAR * timeline.max()) * self.seconds / len(timeline)
        return (end - start) / USUAL_SECONDS / len(np.unique(moments // USUAL_SECONDS))

    @cached_property
    def _everyday(self) -> Matrix:
        """How likely each everyday sound is to be the true one, by the listeners that heard the whole clip."""
        whole = [one for one in self.evidence.values() if "asked" not in one] or self.evidence.values()
        best = np.mean([standardised(evidence, PHRASES).max(axis=1) for evidence in whole], axis=0)
        weights: Matrix = np.exp(TYPE_SHARPNESS * best)
        return weights / float(weights.sum())
