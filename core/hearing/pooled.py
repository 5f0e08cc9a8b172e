"""The evidence of one listener or of several, read together for one sound at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.claims import Claim, Type
from core.fits import Features, Fit
from core.hearing.calibration import COMPARED, LISTENED, MARGIN, SIBLING, chance_of
from core.hearing.evidence import LONG_SECONDS, NEARLY_AS_CLEAR, levels_in, standardised
from core.hearing.vocabulary import PHRASES, SPEECH, VOCABULARY, Query, Reading, Targets, query_for, relation, target_of
from core.models.roles import Matrix, kind_of
from core.records.hear import TYPES, Evidence, Peak, Sibling, SoundRecord, Target, results_of

USUAL_SECONDS = 10  # the length of clip beyond which the best window rises by chance
MOST_MARGIN = 2.0  # a sound that leads its sibling by more is no surer for it
TYPE_SHARPNESS = 3.0  # one standard deviation makes an everyday sound e³ times as likely to be the true one
TYPE_SHARE = 0.6  # of that likelihood, which the sounds that imply a type must hold before it is given


@dataclass(frozen=True)
class Pooled:
    """The evidence of each listener by its spec, on a clip of this length."""

    evidence: Mapping[str, Evidence]
    targets: Targets
    seconds: float

    @classmethod
    def of(cls, record: SoundRecord, listeners: Sequence[str]) -> "Pooled":
        """Gather the evidence of those of `listeners` that were asked."""
        results = results_of(record)
        evidence = {spec: results[spec]["evidence"] for spec in listeners if spec in results}
        return cls(evidence, record["targets"], record["input"]["seconds"])

    @cached_property
    def peaks(self) -> Mapping[str, Peak]:
        """The place of each claimed sound is known only if a listener hears every moment."""
        return next((evidence["peaks"] for evidence in self.evidence.values() if "peaks" in evidence), {})

    def is_easily_missed(self, claim: Claim) -> bool:
        return self.target(claim)["hard_to_hear"] > 1 / 2

    def target(self, claim: Claim) -> Target:
        return target_of(claim, self.targets)

    def query(self, claim: Claim) -> Query:
        """Return what was listened for. Only a listener that hears every moment can be held to a time."""
        query = query_for(claim, self.targets, self.seconds)
        return query if query.key in self.peaks else query.untimed

    def was_asked(self, listener: str, query: Query) -> bool:
        evidence = self.evidence[listener]
        return query.key in evidence.get("asked", evidence["phrases"])

    def window(self, listener: str, query: Query) -> int:
        """Return a listener's best window. In a long clip, it is the one in which another has placed the sound."""
        evidence = self.evidence[listener]
        if query.key in self.peaks and self.seconds > LONG_SECONDS and "peaks" not in evidence:
            return int(np.argmax(levels_in(evidence["spans"], self.peaks[query.key], self.seconds)))
        return int(np.argmax(evidence["phrases"][query.key]))

    def sibling(self, listener: str, query: Query) -> Sibling | None:
        """Return a sound's rival in the listener's ontology, or else among the nearest everyday sounds."""
        evidence = self.evidence[listener]
        if "peaks" in evidence:
            return evidence["peaks"][query.key].get("sibling")
        siblings = self.target(query.claim).get("siblings")
        if not siblings:
            return None
        own, *others = standardised(evidence, [query.key, *siblings])[:, self.window(listener, query)].tolist()
        sound = VOCABULARY[PHRASES.index(siblings[int(np.argmax(others))])]
        kind = relation(query.claim, sound) or "A"
        return Sibling(wording=sound.wording, margin=own - max(others), type=kind, clear=False)

    def features(self, query: Query) -> list[Features]:
        """Return the features of whether something like the sound is there, and of any contest with a sibling.

        Listeners of windows give standard scores among the everyday sounds, so that none needs a known scale.
        """
        hard_to_hear = self.target(query.claim)["hard_to_hear"]
        there = {"hard to hear": hard_to_hear, "length": math.log(max(1.0, self._tries(query)))}
        contest = {SIBLING: 1.0, "sibling hard to hear": hard_to_hear}
        for listener, evidence in self.evidence.items():
            if not self.was_asked(listener, query):
                continue
            kind = kind_of(listener)
            window = self.window(listener, query)
            if "peaks" in evidence:
                there[kind] = evidence["phrases"][query.key][window]
                # A long clip holds something like any sound, but seldom a clear one: low scores pay most for length.
                there["length"] *= -there[kind]
            else:
                there |= {kind: float(standardised(evidence, [query.key])[0, window]), LISTENED.format(kind): 1.0}
            if sibling := self.sibling(listener, query):
                contest |= {MARGIN.format(kind): min(sibling["margin"], MOST_MARGIN), COMPARED.format(kind): 1.0}
        peak = self.peaks.get(query.key)
        if peak:
            there |= {"sustained": peak["sustained"], "masking": peak["masking"]}
            there["looseness"] = (1 - peak["likeness"]) * -peak["sustained"]  # a low level for a loose match says less
            there["speech"] = -peak["sustained"] if query.phrase == SPEECH else 0.0  # a little is in almost anything
        return [there, contest] if peak and "sibling" in peak else [there]

    def open_phrases(self, reading: Reading, fit: Fit) -> set[str]:
        """Return the phrases that need a second listener. Its window is too long to check a time."""
        sounds = [self.query(claim) for statement in reading.statements for claim in statement.sounds]
        untimed = [query for query in sounds if not query.during and query.key in self.peaks]
        low, high = fit["cuts"]
        return {query.phrase for query in untimed if low <= chance_of(fit["weights"], self.features(query)) < high}

    def type_of(self, claim: Claim) -> Type | None:
        """Weigh the everyday sounds that share the claim's object, those that share its action, and the rest."""
        shares = dict.fromkeys(TYPES, 0.0)
        for sound, share in zip(VOCABULARY, self._everyday, strict=True):
            if kind := relation(claim, sound):
                shares[kind] += share
        likeliest = max(shares, key=shares.__getitem__)
        return likeliest if shares[likeliest] >= TYPE_SHARE else None

    def _tries(self, query: Query) -> float:
        """Return how many ten-second stretches were searched, for each one that holds the sound."""
        start, end = query.during or (0, self.seconds)
        peak = self.peaks.get(query.key)
        if not peak:
            return (end - start) / USUAL_SECONDS
        timeline = np.array(peak["timeline"])
        moments = np.flatnonzero(timeline >= NEARLY_AS_CLEAR * timeline.max()) * self.seconds / len(timeline)
        return (end - start) / USUAL_SECONDS / len(np.unique(moments // USUAL_SECONDS))

    @cached_property
    def _everyday(self) -> Matrix:
        """The chance that each everyday sound is the true one goes by the listeners that heard the whole clip."""
        whole = [one for one in self.evidence.values() if "asked" not in one] or self.evidence.values()
        best = np.mean([standardised(evidence, PHRASES).max(axis=1) for evidence in whole], axis=0)
        weights: Matrix = np.exp(TYPE_SHARPNESS * best)
        return weights / float(weights.sum())
