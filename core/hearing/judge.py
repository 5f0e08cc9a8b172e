"""From the listeners' evidence to verdicts. No model runs here, so a cut or a threshold moves at no cost."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.claims import PRECEDENCE, Claim, Finding, Sentence, Type, Verdict, combined
from core.english.answers import plain_words
from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing import details
from core.hearing.calibration import OPEN, Features, offset_of, require_cuts
from core.hearing.claims import Statement, counted_once
from core.hearing.correct import corrections
from core.hearing.details import Doubt, Moments
from core.hearing.evidence import LONG_SECONDS, head_text, heard, levels_in, standardised
from core.hearing.vocabulary import (
    PHRASES,
    SPEAKERS,
    SPEECH,
    VOCABULARY,
    Query,
    Sought,
    Targets,
    relation,
    sought_for,
    target_of,
)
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
    Sibling,
    SoundRecord,
    WholeSentence,
    results_of,
)

USUAL_SECONDS = 10  # the length of clip beyond which the best window rises by chance
MOST_MARGIN = 2.0  # a sound that leads its sibling by more is no surer for it
CLEARLY_BEHIND = -1.0  # the margin under which a sibling casts doubt, where no fit weighs it
MASKED = 0.5  # the mean chance of speech or music from which they are named as a cause of doubt
KNOWN = 0.55  # the likeness under which a sound is none of a listener's classes
ELSEWHERE = 0.4  # of its timeline's best value; a sound that is no clearer at its claimed time is not there
OVERRUN_SECONDS = 1.5  # by which a written time may pass the end of the clip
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
class Judge:
    """Judges claims by the evidence of one listener or of several.

    With a `fit`, a sound's chance meets the fit's cuts. With none, the score of `lead` meets its `threshold`.
    """

    evidence: Mapping[str, Scores]
    targets: Targets
    seconds: float
    lead: str
    threshold: float = 0.0
    margin: float = 0.0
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

    def open_phrases(self, query: Query) -> set[str]:
        """Those on which another listener's word could change the verdict. A window is too long to check a time."""
        assert self.fit, "only a chance can be open"
        sounds = [self.sought(claim) for statement in query.statements for claim in statement.sounds]
        untimed = [sought for sought in sounds if not sought.during and sought.key in self._peaks]
        return {sought.phrase for sought in untimed if OPEN[0] < self.features(sought).chance(self.fit) < OPEN[1]}

    def sought(self, claim: Claim) -> Sought:
        """Only a listener that hears every moment can be held to a time."""
        sought = sought_for(claim, self.targets, self.seconds)
        return sought if sought.key in self._peaks else Sought(sought.phrase, None, claim)

    def features(self, sought: Sought) -> Features:
        """Listeners of windows give standard scores among the everyday sounds, so that none needs a known scale."""
        start, end = sought.during or (0, self.seconds)
        length = math.log(max(1.0, (end - start) / USUAL_SECONDS))
        faint = target_of(sought.claim, self.targets)["faint"]
        there = {"intercept": 1.0, "faint": faint, "length": length, "luck": length}
        detail = {"intercept": 1.0, "faint": faint}
        for spec, evidence in self.evidence.items():
            if not _was_asked(evidence, sought):
                continue
            kind = kind_of(spec)
            trace = evidence["phrases"][sought.key] if "peaks" in evidence else standardised(evidence, [sought.key])[0]
            there[kind] = float(trace[self._window(evidence, sought)])
            if "peaks" in evidence:  # a long clip holds something like any sound, but seldom at a score near 0
                there["luck"] *= -there[kind]
            else:
                there[offset_of(kind)] = 1.0
            if sibling := self._sibling(evidence, sought):
                detail |= {kind: min(sibling["margin"], MOST_MARGIN), offset_of(kind): float("peaks" not in evidence)}
        peak = self._peaks.get(sought.key)
        if peak and "sustained" in peak:
            there |= {"sustained": peak["sustained"], "masking": peak["masking"]}
        return Features(there, detail if peak and "sibling" in peak else {})

    # One claim

    def _finding(self, statement: Statement, claim: Claim) -> Finding:
        target = target_of(claim, self.targets)
        finding = _bare_finding(claim, SUBJECTS.get(claim["kind"], target["phrase"].lower()))
        if not self.evidence[self.lead]["spans"]:
            is_true = claim["negated"] or claim["kind"] == "silence"
            _overrule(finding, "supported" if is_true else "hallucinated", "There is no sound at all.")
            finding["type"] = "A" if claim["kind"] == "sound" and not is_true else None
        elif claim["kind"] == "silence":
            _overrule(finding, "hallucinated", "The track is not silent.")
        elif claim["kind"] == "speech":
            _overrule(finding, *self._quotation(claim["wording"]))
        elif not _was_asked(self.evidence[self.lead], sought := self.sought(claim)):
            finding["reason"] = "This listener was not asked, since another had settled it."
        else:
            self._weigh(finding, sought, head_text(statement, claim))
            self._check_details(finding, sought)
            is_unknown_speaker = target["sort"] == "speech" and not (
                target.get("voices") or claim["object"] in SPEAKERS
            )
            _take_stance(finding, is_unknown_speaker)
        return finding

    def _weigh(self, finding: Finding, sought: Sought, for_head: str) -> None:
        """Fill in whether the sound is there, as if it were asserted. The reason gets no full stop."""
        evidence = self.evidence[self.lead]
        scores = evidence["phrases"]
        by_head = evidence["head"].get(for_head) if not self.fit else None
        support = by_head or scores[sought.key]
        window = int(np.argmax(by_head)) if by_head else self._window(evidence, sought)
        peak = self._peaks.get(sought.key)
        sibling = None if by_head else self._sibling(evidence, sought)
        if self.fit:
            there, detail = self.features(sought).chances(self.fit)
            chance = finding["chance"] = round(there * detail, 4)
            verdict = by_cuts(chance, self.fit["cuts"])
            is_contested = detail < there or verdict == "hallucinated"
            is_behind = bool(sibling and sibling["margin"] < 0 and is_contested)
            reason = _reason(verdict, sought, self._doubt_of(sought), sibling if is_behind else None)
            finding["reason"] = f"{reason} ({min(max(chance, 0.01), 0.99):.0%} likely to be there)"
        else:
            verdict = by_cuts(support[window], (self.threshold - self.margin, self.threshold))
            standing = {"supported": "reaches", "cannot_tell": "is only just under"}.get(verdict, "is under")
            finding["reason"] = f"Its score of {support[window]:.2f} {standing} the threshold of {self.threshold:g}"

        finding["verdict"] = verdict
        finding["score"] = support[window]
        finding["rank"] = 1 + sum(scores[other][window] > scores[sought.key][window] for other in PHRASES)
        finding["support"] = support
        finding["timeline"] = self._peaks[sought.phrase]["timeline"] if peak else []
        if verdict != "hallucinated":
            finding["start"], finding["end"] = (peak["start"], peak["end"]) if peak else evidence["spans"][window]
        elif sibling and peak and sibling["margin"] < 0:
            finding["type"], finding["instead"] = sibling["type"], sibling["wording"]
        else:
            finding["type"] = self._type(sought.claim)
            clear = [sound for sound in evidence.get("classes", []) if sound["clear"] and not sound.get("named", True)]
            if clear and not sought.during:
                finding["instead"] = clear[0]["wording"]
        is_unweighed = not (self.fit and "detail" in self.fit)
        if verdict == "supported" and is_unweighed and sibling and sibling["margin"] < CLEARLY_BEHIND:
            _cast(finding, Doubt("cannot_tell", _reason("cannot_tell", sought, "", sibling)))

    def _check_details(self, finding: Finding, sought: Sought) -> None:
        """A tick covers only what was checked, so the gravest doubt about a detail decides."""
        doubts = [*self._doubts_about_time(finding, sought)]
        peak = self._peaks.get(sought.key)
        if peak and peak.get("likeness", 1) < KNOWN and not doubts:
            _cast(finding, Doubt("cannot_tell", "The listeners know no sound by that name"))
        if finding["verdict"] == "supported":
            doubts += self._doubts_about_voice(finding, sought)
        if doubts:
            _cast(finding, min(doubts, key=lambda doubt: PRECEDENCE.index(doubt.verdict)))

    def _doubts_about_time(self, finding: Finding, sought: Sought) -> Iterator[Doubt]:
        claim = sought.claim
        if max(claim.get("during") or [0]) > self.seconds + OVERRUN_SECONDS:
            yield Doubt("hallucinated", f"The clip ends at {details.clock(self.seconds)}")
        elif not sought.during and (claim.get("during") or claim.get("part")) and finding["verdict"] == "supported":
            yield Doubt("cannot_tell", "It is heard, but only the yamnet listener can check when")
        elif sought.during and finding["verdict"] != "supported":
            anywhere = _bare_finding(claim, "")
            self._weigh(anywhere, Sought(sought.phrase, None, claim), "")
            best = self._peaks[sought.phrase]
            is_far_weaker = max(self._peaks[sought.key]["timeline"]) <= ELSEWHERE * max(best["timeline"])
            if anywhere["verdict"] == "supported" and (is_far_weaker or finding["verdict"] == "hallucinated"):
                finding["start"], finding["end"] = best["start"], best["end"]
                when = f"{details.clock(best['start'])} to {details.clock(best['end'])}"
                yield Doubt("hallucinated", f"It is heard from {when}, and not at that time")

    def _doubts_about_voice(self, finding: Finding, sought: Sought) -> Iterator[Doubt]:
        target = target_of(sought.claim, self.targets)
        runs = self._runs(sought)
        for voice in target.get("voices", []):
            spoken = details.spoken_by(voice, runs)
            if target["sort"] != "speech":  # the pitch of a laugh or a song says little
                if voice in ("man", "woman") and not len(spoken):
                    yield Doubt("cannot_tell", f"It is heard, but nothing shows whether it is a {voice}'s")
            elif not self._peaks:
                yield Doubt("cannot_tell", "Speech is heard, but only the yamnet listener can check the voice")
            elif len(spoken):
                finding["reason"] = f"Speech is heard, in a voice {details.described(voice, spoken)}"
            else:
                yield details.doubt_about(voice, runs)

    def _check_order(self, earlier: Finding, later: Finding) -> None:
        if later["verdict"] != "supported" or later["claim"]["negated"] or earlier["claim"]["negated"]:
            return
        if earlier["verdict"] != "supported":  # which keeps its sentence from being supported
            later["reason"] = f"{later['reason'].removesuffix('.')}; its order was not checked."
        elif doubt := details.doubt_about_order(self._moments(earlier), self._moments(later)):
            if any(target_of(one["claim"], self.targets)["sort"] == "faint" for one in (earlier, later)):
                doubt = Doubt("cannot_tell", "It is heard, but one of the sounds is too faint to tell their order")
            _cast(later, doubt)
            later["reason"] += "."

    def _moments(self, finding: Finding) -> Moments:
        """The seconds at which a supported sound is clearly heard."""
        sought = self.sought(finding["claim"])
        target = target_of(sought.claim, self.targets)
        if target["sort"] == "speech" and target.get("voices"):
            return details.spoken_by(target["voices"][0], self._runs(sought))[:, 0]
        return details.moments_of(self._peaks.get(sought.key), self.seconds)

    def _doubt_of(self, sought: Sought) -> str:
        """Why a low score may mean little."""
        if target_of(sought.claim, self.targets)["sort"] == "faint":
            return "listeners often miss a sound so brief or faint"
        peak = self._peaks.get(sought.key)
        if peak and peak.get("masking", 0) >= MASKED:
            return "speech or music may be covering it"
        return ""

    # The evidence

    @cached_property
    def _peaks(self) -> Mapping[str, Peak]:
        return next((evidence["peaks"] for evidence in self.evidence.values() if "peaks" in evidence), {})

    def _runs(self, sought: Sought) -> details.Runs:
        voiced = next((evidence["voiced"] for evidence in self.evidence.values() if "voiced" in evidence), [])
        return details.runs_in(voiced, sought.during)

    def _window(self, evidence: Scores, sought: Sought) -> int:
        """A listener's best window. In a long clip it is not free to choose, if another has placed the sound."""
        if sought.key in self._peaks and self.seconds > LONG_SECONDS and "peaks" not in evidence:
            return int(np.argmax(levels_in(evidence["spans"], self._peaks[sought.key], self.seconds)))
        return int(np.argmax(evidence["phrases"][sought.key]))

    def _sibling(self, evidence: Scores, sought: Sought) -> Sibling | None:
        """From the listener's own ontology, or else the best of the everyday sounds that are near in meaning."""
        if "peaks" in evidence:
            return evidence["peaks"][sought.key].get("sibling")
        siblings = target_of(sought.claim, self.targets).get("siblings")
        if not siblings:
            return None
        own, *others = standardised(evidence, [sought.key, *siblings])[:, self._window(evidence, sought)].tolist()
        sound = VOCABULARY[PHRASES.index(siblings[int(np.argmax(others))])]
        return Sibling(wording=sound.wording, margin=own - max(others), type=relation(sought.claim, sound) or "A")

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
        whole = [evidence for evidence in self.evidence.values() if "asked" not in evidence] or [
            self.evidence[self.lead]
        ]
        best = np.mean([standardised(evidence, PHRASES).max(axis=1) for evidence in whole], axis=0)
        weights: Matrix = np.exp(TYPE_SHARPNESS * best)
        return weights / float(weights.sum())

    def _quotation(self, wording: str) -> tuple[Verdict, str]:
        evidence = self.transcribed or self.evidence[self.lead]
        if evidence["transcript"] is None:
            return "cannot_tell", "Only the whisper listener can check quoted words."
        share = _share_spoken(plain_words(wording), plain_words(evidence["transcript"]))
        if share < QUOTED and evidence.get("partial"):
            return "cannot_tell", NOT_TRANSCRIBED
        return by_cuts(share, (MISQUOTED, QUOTED)), f"The transcript has {share:.0%} of these words, in order."


def by_cuts(value: float, cuts: Sequence[float]) -> Verdict:
    low, high = cuts
    if value < low:
        return "hallucinated"
    return "cannot_tell" if value < high else "supported"


def _was_asked(evidence: Scores, sought: Sought) -> bool:
    return sought.key in evidence.get("asked", evidence["phrases"])


def _reason(verdict: Verdict, sought: Sought, excuse: str, sibling: Sibling | None) -> str:
    """`sibling` is given if it is why the sound is not supported, and `excuse` is why a low score may mean little."""
    subject = "Speech" if sought.phrase == SPEECH else "It"
    when = " at that time" if sought.during else ""
    if verdict == "supported":
        return f"{subject} is heard{when}"
    if sibling:
        family = f"“{sibling['family']}”" if "family" in sibling else "something of the kind"
        how = "more like" if verdict == "hallucinated" else "it may be"
        return f"The listeners hear {family}{when}, but {how} “{sibling['wording']}”"
    if verdict == "hallucinated":
        return f"{subject} is not heard{when}"
    return f"{subject} is not clearly heard{when}{excuse and ', but '}{excuse}"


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


def _cast(finding: Finding, doubt: Doubt) -> None:
    """The verdict no longer follows from the chance, so that is dropped."""
    _overrule(finding, doubt.verdict, doubt.reason)
    finding["chance"] = None
    if doubt.instead:
        finding["type"], finding["instead"] = "C", doubt.instead


def _gravity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Lowest for the finding that decides its sentence."""
    is_excused = finding.get("stands") or (finding["claim"]["hedged"] and finding["verdict"] == "cannot_tell")
    strength = finding["chance"] or finding["score"] or 0.0
    return is_excused, PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength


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
    judge = Judge({spec: evidence}, query.targets, query.seconds, spec, threshold, profile.margin)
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


def judge_of(record: SoundRecord, lead: str, listeners: Sequence[str], fit: Fit | None = None) -> Judge:
    results = results_of(record)
    evidence = {spec: results[spec]["evidence"] for spec in listeners}
    threshold, margin = results[lead]["threshold"], results[lead].get("margin", 0.0)
    transcripts = (result["evidence"] for result in results.values() if result["evidence"]["transcript"] is not None)
    transcribed = next(transcripts, None) if fit else None
    return Judge(
        evidence, record.get("targets", {}), record["input"]["seconds"], lead, threshold, margin, fit, transcribed
    )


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
    if present := {one["wording"]: one["named"] for one in changed["heard"] if one["clear"] and "named" in one}:
        changed["present"] = present
    return changed


def _judged(record: SoundRecord, lead: str, panel: Panel | None) -> list[Sentence]:
    judge = judge_of(record, lead, panel["listeners"], panel["fit"]) if panel else judge_of(record, lead, [lead])
    return judge.sentences(list(map(_statement, results_of(record)[lead]["sentences"])))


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
