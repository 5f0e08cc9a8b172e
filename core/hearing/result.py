"""One listener's own result, which can be drawn again from its evidence at another threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.english.edits import edited
from core.hearing.claims import Statement
from core.hearing.correction import corrections
from core.hearing.evidence import Reading, head_text, rank
from core.hearing.profiles import Profile, profile_of
from core.hearing.record import Claim, Evidence, PaperRule, Result, Sentence, Verdict, WholeSentence
from core.hearing.rivals import everyday_scores, heard, type_of
from core.hearing.targets import Targets, target_of
from core.hearing.verdicts import Presence, combined, judged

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
