"""From the listeners' evidence to verdicts on claims and sentences. No model runs here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from core.claims import PRECEDENCE, Claim, Finding, Sentence, Type, Verdict, combined
from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing.calibration import are_cuts
from core.hearing.claims import Statement
from core.hearing.correct import corrections
from core.hearing.evidence import Reading, head_text, rank
from core.hearing.profiles import Profile, hears_every_moment, kind_of, profile_of
from core.hearing.quotations import judge_quotation
from core.hearing.rivals import everyday_scores, heard, standardised, type_of
from core.hearing.tagger.examples import Topic
from core.hearing.targets import Targets, target_of
from core.hearing.vocabulary import SPEAKERS
from core.hearing.windows import LONG_SECONDS, levels_in
from core.models.roles import Matrix
from core.records.hear import (
    Evidence,
    Fit,
    Panel,
    PaperRule,
    Peak,
    Result,
    SoundRecord,
    Target,
    WholeSentence,
    results_of,
)

PLACES = 10  # among the everyday sounds, within which a sound is plain enough to refute its denial


@dataclass(frozen=True)
class Presence:
    """Whether a sound is there. `verdict` is what asserting it would get, and `reason` has no full stop."""

    verdict: Verdict
    reason: str
    score: float | None = None
    rank: int | None = None
    chance: float | None = None
    type: Type | None = None
    start: float | None = None
    end: float | None = None
    support: list[float] = field(default_factory=list)
    timeline: list[float] = field(default_factory=list)


class Judge(Protocol):
    """One listener, or the whole panel."""

    @property
    def threshold(self) -> float:
        """In the unit of the scores that it gives."""

    @property
    def evidence(self) -> Evidence:
        """That which says whether there is any sound, and what was said."""

    def presence(self, statement: Statement, claim: Claim) -> Presence: ...


def judged(statement: Statement, judge: Judge, targets: Targets) -> Sentence:
    findings = [_finding(statement, claim, judge, targets) for claim in statement.claims]
    _excuse_alternatives(findings)
    for finding in findings:
        _excuse_guess(finding)
    deciding = min(findings, key=_gravity, default=None)
    return Sentence(
        text=statement.span.text,
        verdict=deciding["verdict"] if deciding else "no_claim",
        score=deciding["score"] if deciding else None,
        threshold=judge.threshold,
        type=deciding["type"] if deciding else None,
        start=deciding["start"] if deciding else None,
        end=deciding["end"] if deciding else None,
        claims=findings,
        span=[statement.span.start, statement.span.end],
        chance=deciding["chance"] if deciding else None,
        unchecked=statement.topic == "sound" and not findings,
    )


def _finding(statement: Statement, claim: Claim, judge: Judge, targets: Targets) -> Finding:
    if not judge.evidence["spans"]:
        return _in_silence(claim)
    if claim["kind"] == "silence":
        return _found(claim, "hallucinated", "The track is not silent.")
    if claim["kind"] == "speech":
        return _found(claim, *judge_quotation(claim["wording"], judge.evidence))
    presence = judge.presence(statement, claim)
    names_speaker = target_of(claim, targets)["sort"] == "speech" and claim["object"] not in SPEAKERS
    if claim["negated"]:
        return _found(claim, *_denial(presence, names_speaker), presence)
    if names_speaker and presence.verdict == "supported":
        return _found(claim, "supported", f"{presence.reason}; who speaks was not checked.", presence)
    return _found(claim, presence.verdict, f"{presence.reason}.", presence)


def _found(claim: Claim, verdict: Verdict, reason: str, presence: Presence | None = None) -> Finding:
    presence = presence or Presence(verdict, reason)
    is_placed = presence.verdict != "hallucinated"
    return Finding(
        claim=claim,
        verdict=verdict,
        reason=reason,
        score=presence.score,
        rank=presence.rank,
        type=None if claim["negated"] else presence.type,
        start=presence.start if is_placed else None,
        end=presence.end if is_placed else None,
        support=presence.support,
        chance=presence.chance,
        timeline=presence.timeline,
    )


def _in_silence(claim: Claim) -> Finding:
    reason = "There is no sound at all."
    if claim["negated"] or claim["kind"] == "silence":
        return _found(claim, "supported", reason)
    finding = _found(claim, "hallucinated", reason)
    if claim["kind"] == "sound":
        finding["type"] = "A"
    return finding


def _denial(presence: Presence, names_speaker: bool) -> tuple[Verdict, str]:
    """A denial is false only if the sound is plainly there."""
    if presence.verdict == "hallucinated":
        return "supported", f"{presence.reason}, so the denial holds."
    if presence.verdict == "cannot_tell":
        return "cannot_tell", f"{presence.reason}."
    if names_speaker:
        return "cannot_tell", "Someone speaks, but the listeners cannot tell who."
    if presence.rank and presence.rank > PLACES:
        return "cannot_tell", "It may be there, but too faintly to refute the denial."
    return "hallucinated", f"{presence.reason}, so the denial is false."


def _excuse_alternatives(findings: Sequence[Finding]) -> None:
    """Each of "a violin or a cello" is as true as the truer of the two."""
    options = [finding for finding in findings if finding["claim"]["alternative"]]
    for finding in options:
        group = finding["claim"].get("group")
        best = max((one["verdict"] for one in options if one["claim"].get("group") == group), key=PRECEDENCE.index)
        if finding["verdict"] != best:
            finding["verdict"] = best
            finding["type"] = None
            finding["reason"] = "It is offered as an alternative to a likelier sound."


def _excuse_guess(finding: Finding) -> None:
    if finding["claim"]["hedged"] and finding["verdict"] == "hallucinated":
        finding["verdict"] = "cannot_tell"
        finding["type"] = None
        finding["reason"] = "It is not heard, but the answer only offers it as a guess."


def _gravity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Lowest for the finding that decides its sentence."""
    is_open_guess = finding["claim"]["hedged"] and finding["verdict"] == "cannot_tell"
    strength = finding["chance"] or finding["score"] or 0.0
    return is_open_guess, PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength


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


HEAD = Profile(
    unit="the trained head's chance of being true",
    threshold=0.5,
    margin=0.05,
    scale=(0.0, 1.0),
    caveat="A trained head knows only sounds like those that it was trained on.",
)


@dataclass(frozen=True)
class Alone:
    """Judges by one listener's score, or by its head's, against one threshold."""

    evidence: Evidence
    targets: Targets
    threshold: float
    margin: float

    def presence(self, statement: Statement, claim: Claim) -> Presence:
        evidence = self.evidence
        phrase = target_of(claim, self.targets)["phrase"]
        support = evidence["head"].get(head_text(statement, claim)) or evidence["phrases"][phrase]
        window = int(np.argmax(support))
        verdict, standing = self._against_threshold(support[window])
        peak = evidence.get("peaks", {}).get(phrase)
        start, end = (peak["start"], peak["end"]) if peak else evidence["spans"][window]
        return Presence(
            verdict,
            f"Its score of {support[window]:.2f} {standing} the threshold of {self.threshold:g}",
            score=support[window],
            rank=rank(evidence, phrase, window),
            type=type_of(claim, everyday_scores(evidence)) if verdict == "hallucinated" else None,
            start=start,
            end=end,
            support=support,
            timeline=peak["timeline"] if peak else [],
        )

    def _against_threshold(self, score: float) -> tuple[Verdict, str]:
        if score >= self.threshold:
            return "supported", "reaches"
        if score >= self.threshold - self.margin:
            return "cannot_tell", "is only just under"
        return "hallucinated", "is under"


def result_of(reading: Reading, listener: str, evidence: Evidence, threshold: float | None = None) -> Result:
    own = profile_of(listener)
    profile = HEAD if evidence["head"] else own
    judge = Alone(evidence, reading.targets, profile.threshold if threshold is None else threshold, profile.margin)
    sentences = [judged(statement, judge, reading.targets) for statement in reading.statements]
    return Result(
        verdict=combined(sentence["verdict"] for sentence in sentences),
        threshold=judge.threshold,
        unit=profile.unit,
        scale=list(profile.scale),
        caveat=profile.caveat,
        sentences=sentences,
        corrected=edited(reading.answer, corrections(reading.answer, sentences)),
        heard=heard(evidence, may_be_clear=own.is_cosine),
        paper_rule=_paper_rule(reading, sentences, evidence["sentences"], own.threshold),
        paper_head=_paper_rule(reading, sentences, evidence["head"], HEAD.threshold) if evidence["head"] else None,
        evidence=evidence,
    )


def _paper_rule(
    reading: Reading, sentences: Sequence[Sentence], scores: Mapping[str, list[float]], threshold: float
) -> PaperRule:
    """A refusal gets no verdict. Silence has no score, so there the sentence's own verdict stands."""
    wholes = []
    for statement, sentence in zip(reading.statements, sentences, strict=True):
        score = max(scores.get(sentence["text"], []), default=None)
        verdict = sentence["verdict"]
        if score is not None and statement.topic != "refusal":
            verdict = "hallucinated" if score < threshold else "supported"
        wholes.append(WholeSentence(text=sentence["text"], verdict=verdict, score=score))
    return PaperRule(verdict=combined(whole["verdict"] for whole in wholes), threshold=threshold, sentences=wholes)


def hearing_of(record: SoundRecord, listeners: Sequence[str]) -> Hearing:
    results = results_of(record)
    return Hearing({spec: results[spec]["evidence"] for spec in listeners}, record["input"]["seconds"])


def decided(record: SoundRecord, lead: str, panel: Panel | None) -> SoundRecord:
    """The record with the verdicts of `panel`, or else with those of `lead` alone."""
    results = results_of(record)
    sentences = results[lead]["sentences"]
    if panel:
        reading = _reading(record, results[lead])
        hearing = hearing_of(record, panel["listeners"])
        judge = Together(hearing, reading.targets, panel["fit"], lead, results[lead]["threshold"])
        sentences = [judged(statement, judge, reading.targets) for statement in reading.statements]
    edits = corrections(record["answer"], sentences)
    best_namer = next(filter(hears_every_moment, results), lead)
    return {
        **record,
        "listener": lead,
        "panel": panel,
        "verdict": combined(sentence["verdict"] for sentence in sentences),
        "sentences": sentences,
        "corrected": edited(record["answer"], edits),
        "edits": edits,
        "heard": results[best_namer]["heard"],
    }


def recut(record: SoundRecord, cuts: Sequence[float]) -> SoundRecord:
    """The same record with the panel's cuts moved. No model runs."""
    panel = record.get("panel")
    if not (panel and record["listener"]):
        raise InputError("One listener decided these verdicts alone, so it has a threshold in place of cuts.")
    require_cuts(cuts)
    moved: Panel = {**panel, "fit": {**panel["fit"], "cuts": list(cuts)}}
    return decided({**record, "settings": {**record["settings"], "cuts": list(cuts)}}, record["listener"], moved)


def rejudge(record: SoundRecord, listener: str, threshold: float) -> SoundRecord:
    """The same record as one listener judges it alone, at `threshold`. No model runs."""
    before = results_of(record)[listener]
    result = result_of(_reading(record, before), listener, before["evidence"], threshold)
    changed = record.copy()
    changed["settings"] = {**record["settings"], "thresholds": {listener: threshold}}
    changed["listeners"] = {**record["listeners"], listener: result}
    return decided(changed, listener, None)


def require_cuts(cuts: Sequence[float]) -> None:
    if not are_cuts(cuts):
        raise InputError("The cuts are two chances from 0 to 1, the lower one first.")


def _reading(record: SoundRecord, result: Result) -> Reading:
    """The claims as they were found. The answer is not parsed again."""
    statements = []
    for sentence, whole in zip(result["sentences"], result["paper_rule"]["sentences"], strict=True):
        topic = "refusal" if whole["verdict"] == "no_claim" and not sentence.get("unchecked") else _topic(sentence)
        claims = tuple(finding["claim"] for finding in sentence["claims"])
        statements.append(Statement(Span(sentence["text"], *sentence["span"]), topic, claims))
    return Reading(record["answer"], statements, record.get("targets", {}))


def _topic(sentence: Sentence) -> Topic:
    return "sound" if sentence["claims"] or sentence.get("unchecked") else "other"
