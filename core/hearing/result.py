"""One listener's whole result, which can be drawn again from its evidence at another threshold."""

from dataclasses import dataclass

from core.english.sentences import sentences
from core.hearing.correction import corrected
from core.hearing.evidence import Evidence
from core.hearing.profiles import profile_of
from core.hearing.rivals import Heard, heard
from core.hearing.verdicts import HEAD_MARGIN, HEAD_THRESHOLD, Cut, Sentence, Verdict, combined, judge

HEAD_CAVEAT = "A trained head knows only sounds like those that it was trained on."


@dataclass(frozen=True)
class WholeSentence:
    text: str
    verdict: Verdict
    score: float | None


@dataclass(frozen=True)
class PaperRule:
    """The published rule on its own: a sentence is hallucinated if its score is under the threshold."""

    verdict: Verdict
    threshold: float
    sentences: tuple[WholeSentence, ...]


@dataclass(frozen=True)
class Result:
    """`paper_rule` is the zero-shot classifier, and `paper_head` the trained one."""

    verdict: Verdict
    threshold: float
    unit: str
    scale: tuple[float, float]
    caveat: str
    sentences: tuple[Sentence, ...]
    corrected: str
    heard: tuple[Heard, ...]
    paper_rule: PaperRule
    paper_head: PaperRule | None
    evidence: Evidence


def result_of(answer: str, listener: str, evidence: Evidence, threshold: float | None = None) -> Result:
    profile, trained = profile_of(listener), bool(evidence.head)
    usual = Cut(HEAD_THRESHOLD, HEAD_MARGIN) if trained else Cut(profile.threshold, profile.margin)
    cut = usual if threshold is None else Cut(threshold, usual.margin)
    texts = [span.text for span in sentences(answer)]
    judged, sounds = tuple(judge(text, evidence, cut) for text in texts), heard(evidence, profile.names_sounds)
    return Result(
        verdict=combined(sentence.verdict for sentence in judged),
        threshold=cut.threshold,
        unit="the trained head's chance of being true" if trained else profile.unit,
        scale=(0.0, 1.0) if trained else profile.scale,
        caveat=HEAD_CAVEAT if trained else profile.caveat,
        sentences=judged,
        corrected=corrected(answer, judged, sounds),
        heard=sounds,
        paper_rule=_paper_rule(judged, evidence.sentences, profile.threshold),
        paper_head=_paper_rule(judged, evidence.head, HEAD_THRESHOLD) if trained else None,
        evidence=evidence,
    )


def _paper_rule(judged: tuple[Sentence, ...], scores: dict[str, tuple[float, ...]], threshold: float) -> PaperRule:
    """Silence has no score, so there the sentence's own verdict stands."""
    wholes = []
    for sentence in judged:
        score = max(scores[sentence.text], default=None)
        verdict = sentence.verdict if score is None else "hallucinated" if score < threshold else "supported"
        wholes.append(WholeSentence(sentence.text, verdict, score))
    return PaperRule(combined(whole.verdict for whole in wholes), threshold, tuple(wholes))
