"""The verdict on each claim, from the listeners' evidence. No model runs here, so a cut moves at no cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from core.claims import PRECEDENCE, Claim, Finding, Sentence, SoundEvidence, Verdict, left_unchecked
from core.english.answers import plain_words
from core.english.words import lemma
from core.fits import Fit, by_cuts, chance
from core.hearing.calibration import SIBLING
from core.hearing.claims import Statement
from core.hearing.details import Decision, not_checked, on_details, on_order
from core.hearing.evidence import head_text
from core.hearing.pooled import Pooled
from core.hearing.vocabulary import PHRASES, SPEECH, Query
from core.records.hear import Evidence, Sibling

CLEARLY_BEHIND = -1.0  # the margin under which a sibling casts doubt, where no fit weighs it
BARELY_HEARD = 0.14  # on a timeline, which is a level of 2%
MASKED = 0.5  # the mean chance of speech or music from which they are named as a cause of doubt
WORST_RANK = 10  # among the everyday sounds, within which a sound is plain enough to refute its denial
MISQUOTED = 0.4  # the share of a quotation's words in the transcript, under which it is false
SAME_WORD = 80  # the likeness of spelling, from 0 to 100, from which a transcript's word is taken for a quoted one
SUBJECTS = {"speech": "quoted words", "silence": "silence", "detail": "unchecked words"}
UNMEASURED = SoundEvidence(score=None, rank=None, start=None, end=None, support=[], timeline=[])


@dataclass(frozen=True)
class Decider:
    """Gives claims their verdicts, by the evidence of one listener or of several.

    With a `fit`, a sound's chance meets the fit's cuts. With none, the score of `lead` meets its `threshold`.
    """

    pooled: Pooled
    lead: str
    threshold: float
    margin: float
    fit: Fit | None = None
    transcribed: Evidence | None = None
    """The evidence of a listener with a transcript, if `lead` has none."""

    def sentences(self, statements: Sequence[Statement]) -> list[Sentence]:
        by_span: dict[tuple[int, ...], Finding] = {}
        sentences = []
        for statement in statements:
            findings = [self._finding(statement, claim) for claim in statement.claims]
            by_span |= {tuple(finding["claim"]["span"]): finding for finding in findings}
            for finding in findings:
                if earlier := by_span.get(tuple(finding["claim"].get("after") or ())):
                    self._check_order(earlier, finding)
            _spare_guesses_and_options(findings)
            sentences.append(_sentence(statement, findings, self.threshold))
        return sentences

    def _finding(self, statement: Statement, claim: Claim) -> Finding:
        pooled = self.pooled
        query = pooled.query(claim)
        measured = UNMEASURED
        if claim["kind"] == "detail":
            decision = not_checked("the listeners cannot check this")
        elif not pooled.evidence[self.lead]["spans"]:
            is_true = claim["negated"] or claim["kind"] == "silence"
            decision = Decision("supported" if is_true else "hallucinated", "There is no sound at all")
            decision = replace(decision, type="A" if claim["kind"] == "sound" and not is_true else None)
        elif claim["kind"] == "silence":
            decision = Decision("hallucinated", "The track is not silent")
        elif claim["kind"] == "speech":
            is_spoken = any(pooled.target(sound)["phrase"] == SPEECH for sound in statement.sounds)
            decision = _on_speech(claim, is_spoken, self.transcribed or pooled.evidence[self.lead])
        elif not pooled.was_asked(self.lead, query):
            decision = not_checked("another listener had settled it")
        else:
            measured, decision = self._on_sound(query, head_text(statement, claim))
        subject = SUBJECTS.get(claim["kind"], query.phrase.lower())
        finding = Finding(claim=claim, subject=subject, verdict=decision.verdict, reason="")
        finding.update(cast(Finding, measured))
        decision.write_to(finding)
        return finding

    def _on_sound(self, query: Query, for_head: str) -> tuple[SoundEvidence, Decision]:
        """Decide whether it is there, then go by its worst detail, and last by whether it is denied."""
        measured, decision = self._on_presence(query, for_head)
        overall, anywhere = self._on_presence(query.untimed, for_head) if query.during else (measured, decision)
        details = on_details(self.pooled, query, decision, anywhere.verdict)
        if worst := min(details, key=lambda detail: PRECEDENCE.index(detail.verdict), default=None):
            decision = worst
            if measured["start"] is None:  # so that it can be played where it really is
                measured["start"], measured["end"] = overall["start"], overall["end"]
        if query.claim["negated"]:
            decision = _on_denial(decision, measured["rank"] or 0, query.claim.get("qualified", False))
        return measured, decision

    def _on_presence(self, query: Query, for_head: str) -> tuple[SoundEvidence, Decision]:
        pooled = self.pooled
        evidence = pooled.evidence[self.lead]
        scores = evidence["phrases"]
        by_head = None if self.fit else evidence["head"].get(for_head)
        support = by_head or scores[query.key]
        window = int(np.argmax(by_head)) if by_head else pooled.window(self.lead, query)
        sibling = None if by_head else pooled.sibling(self.lead, query)
        rival = sibling if sibling and sibling["margin"] < 0 else None
        if self.fit:
            decision = self._by_fit(self.fit, query, rival)
        else:
            decision = self._by_threshold(support[window], query, rival)
        is_weighed = self.fit and SIBLING in self.fit["weights"]
        if decision.verdict == "supported" and not is_weighed and rival and rival["margin"] < CLEARLY_BEHIND:
            decision = Decision("cannot_tell", _contested("cannot_tell", query, rival))

        peak = pooled.peaks.get(query.key)
        start, end = (peak["start"], peak["end"]) if peak else evidence["spans"][window]
        is_placed = decision.verdict != "hallucinated"
        measured = SoundEvidence(
            score=support[window],
            rank=1 + sum(scores[other][window] > scores[query.key][window] for other in PHRASES),
            start=start if is_placed else None,
            end=end if is_placed else None,
            support=support,
            timeline=pooled.peaks[query.phrase]["timeline"] if peak else [],
        )
        return measured, decision

    def _by_fit(self, fit: Fit, query: Query, rival: Sibling | None) -> Decision:
        of_family, *against_sibling = (chance(fit["weights"], part) for part in self.pooled.features(query))
        over_sibling = min(against_sibling, default=1.0)
        claim_chance = round(of_family * over_sibling, 4)
        peak = self.pooled.peaks.get(query.key)
        if peak and max(peak["timeline"]) < BARELY_HEARD:  # being easy to miss spares a sound, but earns it no tick
            claim_chance = min(claim_chance, 1 / 2)
        low, high = fit["cuts"]
        # The cuts are on the chance that a claim is true, which for a denial is the chance that the sound is absent.
        verdict = by_cuts(claim_chance, (1 - high, 1 - low) if query.claim["negated"] else (low, high))
        is_like_it = rival and (of_family >= low or _is_akin(rival))
        cause = rival if is_like_it and (verdict == "hallucinated" or over_sibling < of_family) else None
        if cause and verdict != "supported":
            reason = _contested(verdict, query, cause)
        else:
            reason = self._reason(verdict, claim_chance, query)
        return self._typed(Decision(verdict, reason, claim_chance), query, cause)

    def _by_threshold(self, score: float, query: Query, rival: Sibling | None) -> Decision:
        verdict = by_cuts(score, (self.threshold - self.margin, self.threshold))
        standing = {"supported": "reaches", "cannot_tell": "is only just under"}.get(verdict, "is under")
        reason = f"Its score of {score:.2f} {standing} the threshold of {self.threshold:g}"
        return self._typed(Decision(verdict, reason), query, rival if rival and _is_akin(rival) else None)

    def _typed(self, decision: Decision, query: Query, cause: Sibling | None) -> Decision:
        """Give a hallucination the paper's type, and name what is heard in its place."""
        if decision.verdict != "hallucinated":
            return decision
        if cause:
            return replace(decision, type=cause["type"], instead=cause["wording"])
        classes = [] if query.during else self.pooled.evidence[self.lead].get("classes", [])
        unnamed = (one["wording"] for one in classes if one["clear"] and not one.get("named", True))
        return replace(decision, type=self.pooled.type_of(query.claim), instead=next(unnamed, ""))

    def _reason(self, verdict: Verdict, claim_chance: float, query: Query) -> str:
        subject = "Speech" if query.phrase == SPEECH else "It"
        when = " at that time" if query.during else ""
        if verdict != "cannot_tell":
            return f"{subject} is {'heard' if verdict == 'supported' else 'not heard'}{when}"
        if claim_chance > 1 / 2:
            return f"{subject} may be there{when}, but is not heard clearly enough to be sure"
        if self.pooled.is_easily_missed(query.claim):
            return f"It is not clearly heard{when}, but listeners often miss a sound so brief or faint"
        peak = self.pooled.peaks.get(query.key)
        if peak and peak["masking"] >= MASKED:
            return f"{subject} is not clearly heard{when}, but a louder sound may be covering it"
        return f"{subject} is not clearly heard{when}, but cannot be ruled out"

    def _check_order(self, earlier: Finding, later: Finding) -> None:
        if later["verdict"] != "supported" or later["claim"]["negated"] or earlier["claim"]["negated"]:
            return
        if earlier["verdict"] != "supported":  # which keeps the answer from being supported
            later["reason"] = f"{later['reason'].removesuffix('.')}; its order was not checked."
        elif decision := on_order(self.pooled, earlier["claim"], later["claim"]):
            decision.write_to(later)


def _is_akin(sibling: Sibling) -> bool:
    """Whether it is clearly heard, and shares the claim's source or action."""
    return sibling["clear"] and sibling["type"] != "A"


def _contested(verdict: Verdict, query: Query, sibling: Sibling) -> str:
    """Word the reason when a sibling is why a sound is not supported. It says which part stands."""
    family = f"“{sibling['family']}”" if "family" in sibling else "something of the kind"
    when = " at that time" if query.during else ""
    how = "more like" if verdict == "hallucinated" else "it may be"
    return f"The listeners hear {family}{when}, but {how} “{sibling['wording']}”"


def _on_denial(presence: Decision, rank: int, is_qualified: bool) -> Decision:
    """A denial is false only if all that it denies is plainly there."""
    if presence.verdict == "cannot_tell":
        return presence
    if presence.verdict == "hallucinated":
        return Decision("supported", f"{presence.reason}, so the denial holds", presence.chance)
    if is_qualified:
        return not_checked("the sound is heard, but the listeners cannot check the rest")
    if rank > WORST_RANK:
        return Decision("cannot_tell", "It may be there, but too faintly to refute the denial")
    return Decision("hallucinated", f"{presence.reason}, so the denial is false", presence.chance)


def _spare_guesses_and_options(findings: Sequence[Finding]) -> None:
    """One true sound is enough for "a violin or a cello", and a guess is never a hallucination."""
    options = [finding for finding in findings if finding["claim"]["alternative"]]
    for finding in options:
        group = finding["claim"].get("group")
        best = max((one["verdict"] for one in options if one["claim"].get("group") == group), key=PRECEDENCE.index)
        if finding["verdict"] != best:
            if not finding.get("unchecked"):
                Decision("cannot_tell", "It is only offered beside something likelier").write_to(finding)
            finding["stands"] = best == "supported"
    for finding in findings:
        if finding["claim"]["hedged"] and finding["verdict"] == "hallucinated":
            reason = "It is not heard, but the answer only offers it as a guess"
            Decision("cannot_tell", reason, finding["chance"]).write_to(finding)


def _sentence(statement: Statement, findings: list[Finding], threshold: float) -> Sentence:
    deciding: Finding | dict[str, None] = min(findings, key=_severity, default={})
    sentence = Sentence(
        text=statement.span.text,
        span=[statement.span.start, statement.span.end],
        verdict=deciding.get("verdict") or "no_claim",
        chance=deciding.get("chance"),
        score=deciding.get("score"),
        threshold=threshold,
        type=deciding.get("type"),
        start=deciding.get("start"),
        end=deciding.get("end"),
        claims=findings,
        unchecked=False,
    )
    return left_unchecked(sentence, statement.unread) if statement.unread else sentence


def _severity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Order findings so that the one that decides its sentence comes first."""
    strength = finding["chance"] or finding["score"] or 0.0
    return finding.get("stands", False), PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength


def _on_speech(claim: Claim, is_spoken: bool, transcribed: Evidence) -> Decision:
    """Words are supported if the transcript has them all. Only a quotation of a speaker can be refuted.

    Reported speech may be put in other words, and sung or shouted ones are often transcribed wrongly.
    """
    if transcribed["transcript"] is None:
        return not_checked("only the whisper listener can check spoken words")
    is_quoted = not claim["object"]
    share = _share_spoken(plain_words(claim["object"] or claim["wording"]), plain_words(transcribed["transcript"]))
    if share == 1:
        return Decision("supported", "The transcript has these words")
    if transcribed.get("partial"):
        return not_checked("only the first two minutes were transcribed")
    if share < MISQUOTED and is_quoted and is_spoken:
        return Decision("hallucinated", "The transcript does not have these words")
    if share:
        return Decision("cannot_tell", "The transcript has only some of these words")
    return Decision("cannot_tell", "The transcript has none of these words, but they may be put another way")


def _share_spoken(claimed: Sequence[str], spoken: Sequence[str]) -> float:
    """Return the share of some words that one stretch of a transcript has, in order.

    The stretch is bounded, since a long transcript has any few words somewhere.
    """
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import LCSseq

    wanted = [lemma(word, "VERB") for word in claimed]
    forms = (lemma(word, "VERB") for word in spoken)
    nearest = (process.extractOne(form, wanted, scorer=fuzz.ratio, score_cutoff=SAME_WORD) for form in forms)
    heard = [match[0] if match else "" for match in nearest]
    stretches = (heard[start : start + 3 * len(wanted)] for start, word in enumerate(heard) if word)
    return max((LCSseq.similarity(wanted, stretch) for stretch in stretches), default=0) / max(len(wanted), 1)
