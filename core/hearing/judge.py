"""From the listeners' evidence to verdicts. No model runs here, so a cut or a threshold moves at no cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.claims import PRECEDENCE, Claim, Finding, Sentence, Verdict, combined
from core.english.answers import plain_words
from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing.calibration import require_cuts
from core.hearing.claims import Statement, counted_once
from core.hearing.correct import corrections
from core.hearing.details import Ruling, on_order, rulings
from core.hearing.evidence import head_text, heard
from core.hearing.pooled import Pooled
from core.hearing.vocabulary import PHRASES, SPEAKERS, SPEECH, Query, Sought, target_of
from core.models.listeners import Profile
from core.records.hear import Fit, Panel, PaperRule, Result, Scores, Sibling, SoundRecord, WholeSentence, results_of

CLEARLY_BEHIND = -1.0  # the margin under which a sibling casts doubt, where no fit weighs it
MASKED = 0.5  # the mean chance of speech or music from which they are named as a cause of doubt
PLACES = 10  # among the everyday sounds, within which a sound is plain enough to refute its denial
# Shares of a quotation's words that the transcript has in order.
QUOTED = 0.75
MISQUOTED = 0.4
SUBJECTS = {"speech": "quoted words", "silence": "silence"}  # a sound's is its phrase
HEAD = Profile(
    spec="head",
    adapter="",
    name="The trained head",
    about="the paper's classifier, trained on your labels",
    unit="the trained head's chance of being true",
    threshold=0.5,
    margin=0.05,
    scale=(0.0, 1.0),
    caveat="A trained head knows only sounds like those that it was trained on.",
)


@dataclass(frozen=True)
class Judge:
    """Judges claims by the evidence of one listener or of several.

    With a `fit`, a sound's chance meets the fit's cuts. With none, the score of `lead` meets its `threshold`.
    """

    pooled: Pooled
    lead: str
    threshold: float
    margin: float
    fit: Fit | None = None
    transcribed: Scores | None = None

    def sentences(self, statements: Sequence[Statement]) -> list[Sentence]:
        by_span: dict[tuple[int, ...], Finding] = {}
        sentences = []
        for statement in statements:
            findings = [self._finding(statement, claim) for claim in statement.claims]
            by_span |= {tuple(finding["claim"]["span"]): finding for finding in findings}
            for finding in findings:
                if earlier := by_span.get(tuple(finding["claim"].get("after") or ())):
                    self._check_order(earlier, finding)
            _excuse(findings)
            sentences.append(_sentence(statement, findings, self.threshold))
        return sentences

    def _finding(self, statement: Statement, claim: Claim) -> Finding:
        pooled = self.pooled
        target = pooled.target(claim)
        finding = _bare_finding(claim, SUBJECTS.get(claim["kind"], target["phrase"].lower()))
        if not pooled.evidence[self.lead]["spans"]:
            is_true = claim["negated"] or claim["kind"] == "silence"
            _overrule(finding, "supported" if is_true else "hallucinated", "There is no sound at all.")
            finding["type"] = "A" if claim["kind"] == "sound" and not is_true else None
        elif claim["kind"] == "silence":
            _overrule(finding, "hallucinated", "The track is not silent.")
        elif claim["kind"] == "speech":
            _overrule(finding, *_quotation(claim["wording"], self.transcribed or pooled.evidence[self.lead]))
        elif not pooled.was_asked(self.lead, sought := pooled.sought(claim)):
            finding["reason"] = "This listener was not asked, since another had settled it."
        else:
            self._check_sound(finding, sought, head_text(statement, claim))
            names_anyone = target.get("voices") or claim["object"] in SPEAKERS
            _take_stance(finding, is_unknown_speaker=sought.phrase == SPEECH and not names_anyone)
        return finding

    def _check_sound(self, finding: Finding, sought: Sought, for_head: str) -> None:
        """Judge it as if it were asserted, and then by its worst detail. The reason gets no full stop."""
        anywhere = self._weighed(finding.copy(), Sought(sought.phrase, None, sought.claim), for_head)
        finding.update(self._weighed(finding, sought, for_head) if sought.during else anywhere)
        found = rulings(self.pooled, sought, finding["verdict"], anywhere["verdict"])
        if worst := min(found, key=lambda ruling: PRECEDENCE.index(ruling.verdict), default=None):
            _apply(finding, worst)
            if finding["start"] is None:  # so that it can be played where it really is
                finding["start"], finding["end"] = anywhere["start"], anywhere["end"]

    def _weighed(self, finding: Finding, sought: Sought, for_head: str) -> Finding:
        """The finding, with whether the sound is there and the evidence for that."""
        pooled = self.pooled
        evidence = pooled.evidence[self.lead]
        scores = evidence["phrases"]
        by_head = evidence["head"].get(for_head) if not self.fit else None
        support = finding["support"] = by_head or scores[sought.key]
        window = int(np.argmax(by_head)) if by_head else pooled.window(self.lead, sought)
        score = finding["score"] = support[window]
        peak = pooled.peaks.get(sought.key)
        finding["rank"] = 1 + sum(scores[other][window] > scores[sought.key][window] for other in PHRASES)
        finding["timeline"] = pooled.peaks[sought.phrase]["timeline"] if peak else []

        sibling = None if by_head else pooled.sibling(self.lead, sought)
        ahead = sibling if sibling and sibling["margin"] < 0 else None
        if self.fit:
            there, detail = pooled.features(sought).chances(self.fit)
            chance = finding["chance"] = round(there * detail, 4)
            verdict = finding["verdict"] = by_cuts(chance, self.fit["cuts"])
            is_like_it = ahead and (there >= self.fit["cuts"][0] or (ahead["clear"] and ahead["type"] != "A"))
            cause = ahead if is_like_it and (verdict == "hallucinated" or detail < there) else None
            reason = (
                _contested(verdict, sought, cause)
                if cause and verdict != "supported"
                else self._reason(verdict, chance, sought)
            )
            finding["reason"] = f"{reason} ({min(max(chance, 0.01), 0.99):.0%} likely to be there)"
        else:
            verdict = finding["verdict"] = by_cuts(score, (self.threshold - self.margin, self.threshold))
            cause = ahead if ahead and ahead["clear"] and ahead["type"] != "A" else None
            standing = {"supported": "reaches", "cannot_tell": "is only just under"}.get(verdict, "is under")
            finding["reason"] = f"Its score of {score:.2f} {standing} the threshold of {self.threshold:g}"

        if verdict == "hallucinated":
            finding["type"] = cause["type"] if cause else pooled.type_of(sought.claim)
            left_out = [one for one in evidence.get("classes", []) if one["clear"] and not one.get("named", True)]
            if instead := cause or (left_out[0] if left_out and not sought.during else None):
                finding["instead"] = instead["wording"]
            return finding
        finding["start"], finding["end"] = (peak["start"], peak["end"]) if peak else evidence["spans"][window]
        is_weighed = self.fit and "detail" in self.fit
        if verdict == "supported" and not is_weighed and ahead and ahead["margin"] < CLEARLY_BEHIND:
            _apply(finding, Ruling("cannot_tell", _contested("cannot_tell", sought, ahead)))
        return finding

    def _reason(self, verdict: Verdict, chance: float, sought: Sought) -> str:
        subject = "Speech" if sought.phrase == SPEECH else "It"
        when = " at that time" if sought.during else ""
        if verdict != "cannot_tell":
            return f"{subject} is {'heard' if verdict == 'supported' else 'not heard'}{when}"
        if chance >= 1 / 2:
            return f"{subject} may be there{when}, but is not heard clearly enough to be sure"
        if self.pooled.target(sought.claim)["sort"] == "faint":
            return f"It is not clearly heard{when}, but listeners often miss a sound so brief or faint"
        peak = self.pooled.peaks.get(sought.key)
        if peak and peak.get("masking", 0) >= MASKED:
            return f"{subject} is not clearly heard{when}, but a louder sound may be covering it"
        return f"{subject} is not clearly heard{when}, but cannot be ruled out"

    def _check_order(self, earlier: Finding, later: Finding) -> None:
        if later["verdict"] != "supported" or later["claim"]["negated"] or earlier["claim"]["negated"]:
            return
        if earlier["verdict"] != "supported":  # which keeps the answer from being supported
            later["reason"] = f"{later['reason'].removesuffix('.')}; its order was not checked."
        elif ruling := on_order(self.pooled, earlier["claim"], later["claim"]):
            _apply(later, ruling)
            later["reason"] += "."


def by_cuts(value: float, cuts: Sequence[float]) -> Verdict:
    low, high = cuts
    if value < low:
        return "hallucinated"
    return "cannot_tell" if value < high else "supported"


def _contested(verdict: Verdict, sought: Sought, sibling: Sibling) -> str:
    """The reason when a sibling is why a sound is not supported. It says which part stands."""
    family = f"“{sibling['family']}”" if "family" in sibling else "something of the kind"
    when = " at that time" if sought.during else ""
    how = "more like" if verdict == "hallucinated" else "it may be"
    return f"The listeners hear {family}{when}, but {how} “{sibling['wording']}”"


def _sentence(statement: Statement, findings: list[Finding], threshold: float) -> Sentence:
    deciding: Finding | dict[str, None] = min(findings, key=_gravity, default={})
    sentence = Sentence(
        text=statement.span.text,
        span=[statement.span.start, statement.span.end],
        verdict=deciding.get("verdict") or ("cannot_tell" if statement.unread else "no_claim"),
        chance=deciding.get("chance"),
        score=deciding.get("score"),
        threshold=threshold,
        type=deciding.get("type"),
        start=deciding.get("start"),
        end=deciding.get("end"),
        claims=findings,
        unchecked=statement.topic == "sound" and not findings,
    )
    if statement.unread:
        sentence["reason"] = statement.unread
    return sentence


def _verdict_on(sentences: Sequence[Sentence]) -> Verdict:
    """What was not read is never cleared."""
    verdict = combined(sentence["verdict"] for sentence in sentences)
    return "cannot_tell" if verdict == "supported" and any(one["unchecked"] for one in sentences) else verdict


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


def _take_stance(finding: Finding, is_unknown_speaker: bool) -> None:
    """Turn whether a sound is there into the verdict on its claim. A denial is false only if it is plainly there."""
    verdict, reason = finding["verdict"], finding["reason"]
    if not finding["claim"]["negated"]:
        reason += "; who speaks was not checked" if is_unknown_speaker and verdict == "supported" else ""
    elif verdict == "hallucinated":
        verdict, reason = "supported", f"{reason}, so the denial holds"
        _overrule(finding, verdict, reason)
    elif verdict == "supported" and is_unknown_speaker:
        verdict, reason = "cannot_tell", "Someone speaks, but the listeners cannot tell who"
    elif verdict == "supported" and (finding["rank"] or 0) > PLACES:
        verdict, reason = "cannot_tell", "It may be there, but too faintly to refute the denial"
    elif verdict == "supported":
        verdict, reason = "hallucinated", f"{reason}, so the denial is false"
    finding["verdict"], finding["reason"] = verdict, f"{reason}."


def _excuse(findings: Sequence[Finding]) -> None:
    """One true sound is enough for "a violin or a cello", and a guess is never a hallucination."""
    options = [finding for finding in findings if finding["claim"]["alternative"]]
    for finding in options:
        group = finding["claim"].get("group")
        best = max((one["verdict"] for one in options if one["claim"].get("group") == group), key=PRECEDENCE.index)
        if finding["verdict"] != best:
            _overrule(finding, "cannot_tell", "It is not confirmed, but is only offered beside a likelier sound.")
            finding["stands"] = best == "supported"
    for finding in findings:
        if finding["claim"]["hedged"] and finding["verdict"] == "hallucinated":
            _overrule(finding, "cannot_tell", "It is not heard, but the answer only offers it as a guess.")


def _overrule(finding: Finding, verdict: Verdict, reason: str) -> None:
    finding["verdict"] = verdict
    finding["reason"] = reason
    finding["type"] = None
    finding.pop("instead", None)


def _apply(finding: Finding, ruling: Ruling) -> None:
    _overrule(finding, ruling.verdict, ruling.reason)
    if ruling.verdict != "supported":  # the verdict no longer follows from the chance
        finding["chance"] = None
    if ruling.instead:
        finding["type"], finding["instead"] = "C", ruling.instead


def _gravity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Lowest for the finding that decides its sentence."""
    is_excused = finding.get("stands") or (finding["claim"]["hedged"] and finding["verdict"] == "cannot_tell")
    strength = finding["chance"] or finding["score"] or 0.0
    return is_excused, PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength


def _quotation(wording: str, evidence: Scores) -> tuple[Verdict, str]:
    if evidence["transcript"] is None:
        return "cannot_tell", "Only the whisper listener can check quoted words."
    share = _share_spoken(plain_words(wording), plain_words(evidence["transcript"]))
    if share < QUOTED and evidence.get("partial"):
        return "cannot_tell", "The words are not in the first two minutes of sound, and the rest was not transcribed."
    return by_cuts(share, (MISQUOTED, QUOTED)), f"The transcript has {share:.0%} of these words, in order."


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
    judge = Judge(Pooled({spec: evidence}, query.targets, query.seconds), spec, threshold, profile.margin)
    sentences = judge.sentences(query.statements)
    return Result(
        name=own.name,
        verdict=_verdict_on(sentences),
        threshold=threshold,
        margin=profile.margin,
        unit=profile.unit,
        scale=list(profile.scale),
        caveat=profile.caveat,
        is_cosine=own.is_cosine,
        sentences=sentences,
        corrected=edited(query.answer, corrections(query.answer, sentences, query.question)),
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
        if score is not None and statement.topic != "refusal" and not statement.unread:
            verdict = by_cuts(score, (threshold, threshold))
        wholes.append(WholeSentence(text=sentence["text"], verdict=verdict, score=score))
    return PaperRule(verdict=combined(whole["verdict"] for whole in wholes), threshold=threshold, sentences=wholes)


def decided(record: SoundRecord, lead: str, panel: Panel | None) -> SoundRecord:
    """The record with the verdicts of `panel`, or else with those of `lead` alone."""
    results = results_of(record)
    sentences = _judged(record, lead, panel)
    edits = corrections(record["answer"], sentences, record["question"])
    best_namer = next((result for result in results.values() if "classes" in result["evidence"]), results[lead])
    changed: SoundRecord = {
        **record,
        "listener": lead,
        "panel": panel,
        "verdict": _verdict_on(sentences),
        "sentences": counted_once(sentences),
        "corrected": edited(record["answer"], edits),
        "edits": edits,
        "heard": best_namer["heard"],
    }
    for sentence in changed["sentences"]:  # only now, since "his voice" repeats "a man speaking"
        for finding in sentence["claims"]:
            voices = target_of(finding["claim"], record.get("targets", {})).get("voices")
            if voices and finding["subject"] == SPEECH:
                finding["subject"] = f"{voices[0]} speaking"
    if present := {one["wording"]: one["named"] for one in changed["heard"] if one["clear"] and "named" in one}:
        changed["present"] = present
    return changed


def _judged(record: SoundRecord, lead: str, panel: Panel | None) -> list[Sentence]:
    results = results_of(record)
    own = results[lead]
    judge = Judge(Pooled.of(record, [lead]), lead, own["threshold"], own.get("margin", 0.0))
    if panel:
        transcribed = next(
            (one["evidence"] for one in results.values() if one["evidence"]["transcript"] is not None), None
        )
        judge = replace(judge, pooled=Pooled.of(record, panel["listeners"]), fit=panel["fit"], transcribed=transcribed)
    return judge.sentences(list(map(_statement, own["sentences"])))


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
    result["sentences"] = _judged(changed, listener, None)  # with its repeats, which `decided` reads
    result["corrected"] = changed["corrected"] or ""
    return changed


def _statement(sentence: Sentence) -> Statement:
    """The claims as they were found. The answer is not parsed again."""
    claims = tuple(finding["claim"] for finding in sentence["claims"])
    is_about_sound = claims or sentence.get("unchecked")
    span = Span(sentence["text"], *sentence["span"])
    return Statement(span, "sound" if is_about_sound else "other", claims, sentence.get("reason", ""))
