"""From the listeners' evidence to verdicts. No model runs here, so a cut or a threshold moves at no cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.claims import PRECEDENCE, Claim, Finding, Sentence, Type, Verdict, combined
from core.english.answers import plain_words
from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing.calibration import require_cuts
from core.hearing.claims import Statement
from core.hearing.correct import corrections
from core.hearing.evidence import LONG_SECONDS, Query, head_text, heard, levels_in, standardised
from core.hearing.vocabulary import PHRASES, SPEAKERS, VOCABULARY, Targets, relation, target_of
from core.models.listeners import Profile, kind_of
from core.models.roles import Matrix
from core.records.hear import (
    TYPES,
    Fit,
    Panel,
    PaperRule,
    Peak,
    Result,
    Scores,
    SoundRecord,
    Target,
    WholeSentence,
    results_of,
)

USUAL_SECONDS = 10  # the length of clip beyond which the best window rises by chance
PLACES = 10  # among the everyday sounds, within which a sound is plain enough to refute its denial
TYPE_SHARPNESS = 3.0  # one standard deviation makes an everyday sound e³ times as likely to be the true one
TYPE_SHARE = 0.6  # of that likelihood, which the sounds that imply a type must hold before it is given
# Shares of a quotation's words that the transcript has in order.
QUOTED = 0.75
MISQUOTED = 0.4
NOT_TRANSCRIBED = "The words are not in the first two minutes of sound, and the rest was not transcribed."
SUBJECTS = {"speech": "quoted words", "silence": "silence"}  # a sound's is its phrase
HEAD = Profile(
    name="The trained head",
    unit="the trained head's chance of being true",
    threshold=0.5,
    margin=0.05,
    scale=(0.0, 1.0),
    caveat="A trained head knows only sounds like those that it was trained on.",
)


@dataclass(frozen=True)
class Features:
    """What a fit weighs for one sound. `scores` are by kind of listener."""

    scores: dict[str, float]
    length: float
    faint: float

    def chance(self, fit: Fit) -> float:
        logit = sum(fit["weights"][kind] * score for kind, score in self.scores.items())
        logit += fit["luck"] * self.length + fit["faint"] * self.faint + fit["intercept"]
        return (1 + math.tanh(logit / 2)) / 2


@dataclass(frozen=True)
class Judge:
    """Judges claims by the evidence of one listener or of several.

    With a `fit`, a sound's chance meets the fit's cuts. With none, the score of `lead` meets its `threshold`.
    """

    evidence: Mapping[str, Scores]
    targets: Targets
    seconds: float
    lead: str
    threshold: float
    margin: float = 0.0
    fit: Fit | None = None

    def sentence(self, statement: Statement) -> Sentence:
        findings = [self._finding(statement, claim) for claim in statement.claims]
        _excuse(findings)
        deciding: Finding | dict[str, None] = min(findings, key=_gravity, default={})
        return Sentence(
            text=statement.span.text,
            span=[statement.span.start, statement.span.end],
            verdict=deciding.get("verdict") or "no_claim",
            chance=deciding.get("chance"),
            score=deciding.get("score"),
            threshold=self.threshold,
            type=deciding.get("type"),
            start=deciding.get("start"),
            end=deciding.get("end"),
            claims=findings,
            unchecked=statement.topic == "sound" and not findings,
        )

    def features(self, target: Target) -> Features:
        """Listeners of windows give standard scores among the everyday sounds, so that none needs a known scale."""
        phrase = target["phrase"]
        scores = {}
        weakness = 1.0
        for spec, evidence in self.evidence.items():
            trace = evidence["phrases"][phrase] if "peaks" in evidence else standardised(evidence, [phrase])[0]
            scores[kind_of(spec)] = float(trace[self._window(evidence, phrase)])
            if "peaks" in evidence:  # a long clip holds something like any sound, but seldom at a score near 0
                weakness = -scores[kind_of(spec)]
        return Features(scores, weakness * math.log(max(1.0, self.seconds / USUAL_SECONDS)), target["faint"])

    def _finding(self, statement: Statement, claim: Claim) -> Finding:
        target = target_of(claim, self.targets)
        finding = _bare_finding(claim, SUBJECTS.get(claim["kind"], target["phrase"].lower()))
        if not self.evidence[self.lead]["spans"]:
            is_true = claim["negated"] or claim["kind"] == "silence"
            finding["verdict"] = "supported" if is_true else "hallucinated"
            finding["reason"] = "There is no sound at all."
            finding["type"] = "A" if claim["kind"] == "sound" and not is_true else None
        elif claim["kind"] == "silence":
            finding["verdict"] = "hallucinated"
            finding["reason"] = "The track is not silent."
        elif claim["kind"] == "speech":
            finding["verdict"], finding["reason"] = self._quotation(claim["wording"])
        else:
            self._weigh(finding, target, head_text(statement, claim))
            _take_stance(finding, names_speaker=target["sort"] == "speech" and claim["object"] not in SPEAKERS)
        return finding

    def _weigh(self, finding: Finding, target: Target, for_head: str) -> None:
        """Fill in whether the sound is there, as if it were asserted. The reason gets no full stop."""
        phrase = target["phrase"]
        evidence = self.evidence[self.lead]
        by_head = evidence["head"].get(for_head) if not self.fit else None
        support = by_head or evidence["phrases"][phrase]
        window = int(np.argmax(by_head)) if by_head else self._window(evidence, phrase)
        score = support[window]
        if self.fit:
            chance = finding["chance"] = round(self.features(target).chance(self.fit), 4)
            verdict = by_cuts(chance, self.fit["cuts"])
            finding["reason"] = self._reason(verdict, chance, target)
        else:
            verdict = by_cuts(score, (self.threshold - self.margin, self.threshold))
            standing = {"supported": "reaches", "cannot_tell": "is only just under"}.get(verdict, "is under")
            finding["reason"] = f"Its score of {score:.2f} {standing} the threshold of {self.threshold:g}"

        scores = evidence["phrases"]
        peak = self._peaks.get(phrase)
        finding["verdict"] = verdict
        finding["score"] = score
        finding["rank"] = 1 + sum(scores[other][window] > scores[phrase][window] for other in PHRASES)
        finding["support"] = support
        finding["timeline"] = peak["timeline"] if peak else []
        if verdict == "hallucinated":
            finding["type"] = self._type(finding["claim"])
        else:
            finding["start"], finding["end"] = (peak["start"], peak["end"]) if peak else evidence["spans"][window]

    @cached_property
    def _peaks(self) -> Mapping[str, Peak]:
        return next((evidence["peaks"] for evidence in self.evidence.values() if "peaks" in evidence), {})

    def _window(self, evidence: Scores, phrase: str) -> int:
        """A listener's best window. In a long clip it is not free to choose, if another has placed the sound."""
        if phrase in self._peaks and self.seconds > LONG_SECONDS and "peaks" not in evidence:
            return int(np.argmax(levels_in(evidence["spans"], self._peaks[phrase], self.seconds)))
        return int(np.argmax(evidence["phrases"][phrase]))

    def _reason(self, verdict: Verdict, chance: float, target: Target) -> str:
        subject = "Speech" if target["sort"] == "speech" else "It"
        odds = f"({min(max(chance, 0.01), 0.99):.0%} likely to be there)"
        if verdict == "supported":
            return f"{subject} is heard {odds}"
        if verdict == "hallucinated":
            return f"{subject} is not heard {odds}"
        if target["sort"] == "faint":
            return f"It is not clearly heard, but listeners often miss a sound so brief or faint {odds}"
        if self.seconds > LONG_SECONDS:
            return f"Something like it is heard, but in so long a clip that may be luck {odds}"
        return f"Something like it is heard, but too weakly to be sure {odds}"

    def _type(self, claim: Claim) -> Type | None:
        """Weigh the everyday sounds that share the claim's object, those that share its action, and the rest."""
        shares = dict.fromkeys(TYPES, 0.0)
        for sound, share in zip(VOCABULARY, self._everyday, strict=True):
            if kind := relation(claim, sound):
                shares[kind] += share
        likeliest = max(shares, key=shares.__getitem__)
        return likeliest if shares[likeliest] >= TYPE_SHARE else None

    @cached_property
    def _everyday(self) -> Matrix:
        """How likely each everyday sound is to be the true one."""
        best = np.mean([standardised(evidence, PHRASES).max(axis=1) for evidence in self.evidence.values()], axis=0)
        weights: Matrix = np.exp(TYPE_SHARPNESS * best)
        return weights / float(weights.sum())

    def _quotation(self, wording: str) -> tuple[Verdict, str]:
        evidence = next((one for one in self.evidence.values() if one["transcript"] is not None), None)
        if not evidence:
            return "cannot_tell", "Only the whisper listener can check quoted words."
        share = _share_spoken(plain_words(wording), plain_words(evidence["transcript"] or ""))
        if share < QUOTED and evidence.get("partial"):
            return "cannot_tell", NOT_TRANSCRIBED
        return by_cuts(share, (MISQUOTED, QUOTED)), f"The transcript has {share:.0%} of these words, in order."


def by_cuts(value: float, cuts: Sequence[float]) -> Verdict:
    low, high = cuts
    if value < low:
        return "hallucinated"
    return "cannot_tell" if value < high else "supported"


def _bare_finding(claim: Claim, subject: str) -> Finding:
    return Finding(
        claim=claim,
        subject=subject,
        verdict="cannot_tell",
        reason="",
        chance=None,
        score=None,
        rank=None,
        type=None,
        start=None,
        end=None,
        support=[],
        timeline=[],
    )


def _take_stance(finding: Finding, names_speaker: bool) -> None:
    """Turn whether a sound is there into the verdict on its claim. A denial is false only if it is plainly there."""
    verdict, reason = finding["verdict"], finding["reason"]
    if not finding["claim"]["negated"]:
        reason += "; who speaks was not checked" if names_speaker and verdict == "supported" else ""
    elif verdict == "hallucinated":
        verdict, reason = "supported", f"{reason}, so the denial holds"
        finding["type"] = None
    elif verdict == "supported" and names_speaker:
        verdict, reason = "cannot_tell", "Someone speaks, but the listeners cannot tell who"
    elif verdict == "supported" and (finding["rank"] or 0) > PLACES:
        verdict, reason = "cannot_tell", "It may be there, but too faintly to refute the denial"
    elif verdict == "supported":
        verdict, reason = "hallucinated", f"{reason}, so the denial is false"
    finding["verdict"], finding["reason"] = verdict, f"{reason}."


def _excuse(findings: Sequence[Finding]) -> None:
    """Each of "a violin or a cello" is as true as the truer of the two, and a guess is never a hallucination."""
    options = [finding for finding in findings if finding["claim"]["alternative"]]
    for finding in options:
        group = finding["claim"].get("group")
        best = max((one["verdict"] for one in options if one["claim"].get("group") == group), key=PRECEDENCE.index)
        if finding["verdict"] != best:
            _overrule(finding, best, "It is offered as an alternative to a likelier sound.")
    for finding in findings:
        if finding["claim"]["hedged"] and finding["verdict"] == "hallucinated":
            _overrule(finding, "cannot_tell", "It is not heard, but the answer only offers it as a guess.")


def _overrule(finding: Finding, verdict: Verdict, reason: str) -> None:
    finding["verdict"] = verdict
    finding["reason"] = reason
    finding["type"] = None


def _gravity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Lowest for the finding that decides its sentence."""
    is_open_guess = finding["claim"]["hedged"] and finding["verdict"] == "cannot_tell"
    strength = finding["chance"] or finding["score"] or 0.0
    return is_open_guess, PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength


def _share_spoken(quoted: Sequence[str], spoken: Sequence[str]) -> float:
    """Only a stretch little longer than the quotation counts: a long transcript has any few words somewhere."""
    from rapidfuzz.distance import LCSseq

    length = len(quoted) * 3 // 2
    starts = [start for start, word in enumerate(spoken) if word in quoted]
    best = max((LCSseq.similarity(quoted, spoken[start : start + length]) for start in starts), default=0)
    return best / max(len(quoted), 1)


# A listener's own result, and the record's


def result_of(query: Query, spec: str, own: Profile, evidence: Scores, threshold: float | None) -> Result:
    profile = HEAD if evidence["head"] else own
    threshold = profile.threshold if threshold is None else threshold
    judge = Judge({spec: evidence}, query.targets, 0.0, spec, threshold, profile.margin)
    sentences = list(map(judge.sentence, query.statements))
    return Result(
        name=own.name,
        verdict=combined(sentence["verdict"] for sentence in sentences),
        threshold=threshold,
        margin=profile.margin,
        unit=profile.unit,
        scale=list(profile.scale),
        caveat=profile.caveat,
        is_cosine=own.is_cosine,
        sentences=sentences,
        corrected=edited(query.answer, corrections(query.answer, sentences)),
        heard=heard(evidence, may_be_clear=own.is_cosine),
        paper_rule=_paper_rule(query, sentences, evidence["sentences"], own.threshold),
        paper_head=_paper_rule(query, sentences, evidence["head"], HEAD.threshold) if evidence["head"] else None,
        evidence=evidence,
    )


def _paper_rule(
    query: Query, sentences: Sequence[Sentence], scores: Mapping[str, list[float]], threshold: float
) -> PaperRule:
    """A refusal gets no verdict. Silence has no score, so there the sentence's own verdict stands."""
    wholes = []
    for statement, sentence in zip(query.statements, sentences, strict=True):
        score = max(scores.get(sentence["text"], []), default=None)
        verdict = sentence["verdict"]
        if score is not None and statement.topic != "refusal":
            verdict = by_cuts(score, (threshold, threshold))
        wholes.append(WholeSentence(text=sentence["text"], verdict=verdict, score=score))
    return PaperRule(verdict=combined(whole["verdict"] for whole in wholes), threshold=threshold, sentences=wholes)


def judge_of(record: SoundRecord, lead: str, listeners: Sequence[str], fit: Fit | None = None) -> Judge:
    results = results_of(record)
    evidence = {spec: results[spec]["evidence"] for spec in listeners}
    threshold, margin = results[lead]["threshold"], results[lead].get("margin", 0.0)
    return Judge(evidence, record.get("targets", {}), record["input"]["seconds"], lead, threshold, margin, fit)


def decided(record: SoundRecord, lead: str, panel: Panel | None) -> SoundRecord:
    """The record with the verdicts of `panel`, or else with those of `lead` alone."""
    results = results_of(record)
    judge = judge_of(record, lead, panel["listeners"], panel["fit"]) if panel else judge_of(record, lead, [lead])
    sentences = [judge.sentence(_statement(sentence)) for sentence in results[lead]["sentences"]]
    edits = corrections(record["answer"], sentences)
    best_namer = next((result for result in results.values() if "classes" in result["evidence"]), results[lead])
    return {
        **record,
        "listener": lead,
        "panel": panel,
        "verdict": combined(sentence["verdict"] for sentence in sentences),
        "sentences": sentences,
        "corrected": edited(record["answer"], edits),
        "edits": edits,
        "heard": best_namer["heard"],
    }


def recut(record: SoundRecord, cuts: Sequence[float]) -> SoundRecord:
    """The same record with the panel's cuts moved."""
    panel = record.get("panel")
    if not (panel and record["listener"]):
        raise InputError("One listener decided these verdicts alone, so it has a threshold in place of cuts.")
    require_cuts(cuts)
    moved: Panel = {**panel, "fit": {**panel["fit"], "cuts": list(cuts)}}
    return decided({**record, "settings": {**record["settings"], "cuts": list(cuts)}}, record["listener"], moved)


def rejudge(record: SoundRecord, listener: str, threshold: float) -> SoundRecord:
    """The same record as one listener judges it alone, at `threshold`."""
    result: Result = {**results_of(record)[listener], "threshold": threshold}
    changed = record.copy()
    changed["settings"] = {**record["settings"], "thresholds": {listener: threshold}}
    changed["listeners"] = {**record["listeners"], listener: result}
    changed = decided(changed, listener, None)
    result["verdict"] = changed["verdict"] or "no_claim"
    result["sentences"] = changed["sentences"]
    result["corrected"] = changed["corrected"] or ""
    return changed


def _statement(sentence: Sentence) -> Statement:
    """The claims as they were found. The answer is not parsed again."""
    claims = tuple(finding["claim"] for finding in sentence["claims"])
    is_about_sound = claims or sentence.get("unchecked")
    return Statement(Span(sentence["text"], *sentence["span"]), "sound" if is_about_sound else "other", claims)
