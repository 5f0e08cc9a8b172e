"""The verdicts and corrections of an answer, by each listener and by the panel. Other cuts can draw them again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from core.claims import Finding, Sentence, Verdict, combined, findings, places_of, scores
from core.english.edits import Edit, edited
from core.english.parse import Parse, Word
from core.english.reader import PlainAnswer, read
from core.english.removal import removals
from core.english.sentences import Span, sentences
from core.english.words import TOKEN
from core.errors import InputError
from core.fits import by_cuts
from core.hearing.calibration import require_cuts
from core.hearing.claims import Statement, same_sound
from core.hearing.evidence import heard
from core.hearing.pooled import Pooled
from core.hearing.verdicts import Decider
from core.hearing.vocabulary import ANYONE, SPEECH, SPEECH_NOUNS, target_of
from core.models.roles import Profile
from core.records.hear import Evidence, Panel, PaperRule, Result, SoundRecord, WholeSentence, results_of

OPPOSITES = {"yes": "no", "no": "yes", "Yes": "No", "No": "Yes", "YES": "NO", "NO": "YES"}


def result_of(
    record: SoundRecord, spec: str, own: Profile, evidence: Evidence, statements: Sequence[Statement]
) -> Result:
    """Return a listener's evidence with the verdicts that it gives alone, at the user's threshold or at its own."""
    profile = _with_head(own) if evidence["head"] else own
    threshold = record["settings"]["thresholds"].get(spec, profile.threshold)
    decider = Decider(
        Pooled({spec: evidence}, record["targets"], record["input"]["seconds"]), spec, threshold, profile.margin
    )
    sentences, verdict, edits = _judged(record, decider, statements)
    return Result(
        name=own.name,
        verdict=verdict,
        threshold=threshold,
        margin=profile.margin,
        unit=profile.unit,
        scale=list(profile.scale),
        caveat=profile.caveat,
        is_cosine=own.is_cosine,
        sentences=sentences,
        corrected=edited(record["answer"], edits),
        heard=heard(evidence, may_be_clear=own.is_cosine),
        paper_rule=_paper_rule(statements, sentences, evidence["sentences"], own.threshold),
        paper_head=_paper_rule(statements, sentences, evidence["head"], profile.threshold)
        if evidence["head"]
        else None,
        evidence=evidence,
    )


def decided(record: SoundRecord, lead: str, panel: Panel | None) -> SoundRecord:
    """Return the record with the verdicts of `panel`, or else with those of `lead` alone."""
    if panel and (cuts := record["settings"]["cuts"]):
        panel = {**panel, "fit": {**panel["fit"], "cuts": cuts}}
    results = results_of(record)
    sentences, verdict, edits = _judged(
        record, _decider(record, lead, panel), list(map(_statement, results[lead]["sentences"]))
    )
    best_namer = next((result for result in results.values() if "classes" in result["evidence"]), results[lead])
    counted = counted_once(sentences)
    for finding in findings(counted):  # only now, since "his voice" repeats "a man speaking"
        voices = target_of(finding["claim"], record["targets"]).get("voices")
        if voices and finding["subject"] == SPEECH:
            finding["subject"] = f"{voices[0]} speaking"
    changed: SoundRecord = {
        **record,
        **scores(counted),
        "listener": lead,
        "panel": panel,
        "verdict": verdict,
        "sentences": counted,
        "corrected": edited(record["answer"], edits),
        "edits": edits,
        "heard": best_namer["heard"],
    }
    if present := {one["wording"]: one["named"] for one in changed["heard"] if one["clear"] and "named" in one}:
        changed["present"] = present
    return changed


def recut(record: SoundRecord, cuts: Sequence[float]) -> SoundRecord:
    """Return the same record with the panel's cuts moved."""
    panel = record["panel"]
    if not (panel and record["listener"]):
        raise InputError("One listener decided these verdicts alone, so it has a threshold in place of cuts.")
    require_cuts(cuts)
    return decided({**record, "settings": {**record["settings"], "cuts": list(cuts)}}, record["listener"], panel)


def rethreshold(record: SoundRecord, listener: str, threshold: float) -> SoundRecord:
    """Return the same record as one listener decides it alone, at `threshold`."""
    result = results_of(record)[listener] | {"threshold": threshold}
    record = record | {"settings": record["settings"] | {"thresholds": {listener: threshold}}}
    record["listeners"] = {**record["listeners"], listener: result}
    statements = list(map(_statement, result["sentences"]))
    result["sentences"], result["verdict"], edits = _judged(record, _decider(record, listener, None), statements)
    result["corrected"] = edited(record["answer"], edits)
    return decided(record, listener, None)


def _judged(
    record: SoundRecord, decider: Decider, statements: Sequence[Statement]
) -> tuple[list[Sentence], Verdict, list[Edit]]:
    """Judge an answer, by the panel or by one listener: its sentences, its verdict, and the edits that follow."""
    sentences = decider.sentences(statements)
    verdict = combined(sentence["verdict"] for sentence in sentences)
    return sentences, verdict, corrections(record["answer"], record["question"], sentences, record["tags"])


def _decider(record: SoundRecord, lead: str, panel: Panel | None) -> Decider:
    results = results_of(record)
    pooled = Pooled.of(record, panel["listeners"] if panel else [lead])
    alone = Decider(pooled, lead, results[lead]["threshold"], results[lead]["margin"])
    transcribed = (one["evidence"] for one in results.values() if one["evidence"]["transcript"] is not None)
    return replace(alone, fit=panel["fit"], transcribed=next(transcribed, None)) if panel else alone


def _statement(sentence: Sentence) -> Statement:
    """Recover the claims as they were found, so that the answer is not parsed again."""
    claims = tuple(finding["claim"] for finding in sentence["claims"])
    unread = sentence.get("reason", "not understood") if sentence.get("unchecked") else ""
    return Statement(Span(sentence["text"], *sentence["span"]), claims, unread)


def counted_once(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Fold each sound that is named again into the `repeats` of its first claim."""
    firsts: list[Finding] = []
    folded = []
    for sentence in sentences:
        start = len(firsts)
        for finding in sentence["claims"]:
            claim = finding["claim"]
            if first := next((first for first in firsts if _is_repeat(finding, first)), None):
                spans = [*first["claim"].get("repeats", []), claim["span"], *claim.get("repeats", [])]
                first["claim"] = {**first["claim"], "repeats": spans}
            else:
                firsts.append(finding.copy())
        folded.append(sentence | {"claims": firsts[start:]})
    return folded


def corrections(answer: str, question: str, checked: Sequence[Sentence], tags: Mapping[str, str]) -> list[Edit]:
    """Return the edits of a raw reply. What cannot be removed safely is left, and so only marked.

    Args:
        answer: The raw reply.
        question: What it replies to.
        checked: Its sentences, with their verdicts.
        tags: The tagger's labels of each plain sentence, by its text.
    """
    found = [finding for finding in findings(checked) if finding["claim"]["kind"] != "detail"]
    refuted = [finding for finding in found if finding["verdict"] == "hallucinated"]
    if not refuted:
        return []
    plain = read(answer, question)
    parses = [Parse.of(span, tags.get(span.text, "sound")) or _untagged(span) for span in sentences(plain.text)]
    false = _words_of(refuted, plain, parses)
    kept = _words_of([finding for finding in found if finding not in refuted], plain, parses) - false
    kept |= {mention.head for parse in parses for mention in parse.mentions if false.isdisjoint(mention.words)}

    replies = [word for one in refuted for place in places_of(one) if (word := _reply_word_at(place, plain, parses))]
    edits = []
    for parse in parses:
        if reply := next((word for word in replies if word in parse.words), None):
            turned = _answered_again(parse, reply, kept)
            edits += turned
            is_word_alone = turned and turned[0]["end"] == reply.end  # then the rest is corrected like any sentence
            false -= {reply} if is_word_alone else set(parse.words)
            kept |= {reply}
    return plain.edits([*edits, *removals(plain.text, parses, false, kept)])


def _is_repeat(finding: Finding, first: Finding) -> bool:
    """Whether it has the same verdict on the same evidence, as "his voice" has after "a man speaking"."""
    claim, earlier = finding["claim"], first["claim"]
    if finding["verdict"] != first["verdict"] or claim["negated"] != earlier["negated"]:
        return False
    if any(claim.get(field) not in (None, earlier.get(field)) for field in ("during", "part", "after")):
        return False
    source, other = (set(one["object"].split()) - ANYONE - SPEECH_NOUNS for one in (claim, earlier))
    is_one_source = claim["kind"] == "sound" and (source <= other or other <= source)
    return same_sound(claim, earlier) or (is_one_source and finding["subject"] == first["subject"])


def _with_head(profile: Profile) -> Profile:
    return replace(
        profile,
        unit="the trained head's chance of being true",
        threshold=0.5,
        margin=0.05,
        scale=(0.0, 1.0),
        caveat="A trained head knows only sounds like those that it was trained on.",
    )


def _paper_rule(
    statements: Sequence[Statement], sentences: Sequence[Sentence], by_text: Mapping[str, list[float]], threshold: float
) -> PaperRule:
    """A refusal gets no verdict. Silence has no score, so there the sentence's own verdict stands."""
    wholes = []
    for statement, sentence in zip(statements, sentences, strict=True):
        score = max(by_text.get(sentence["text"], []), default=None)
        verdict = sentence["verdict"]
        if score is not None and not statement.is_refusal and not statement.unread:
            verdict = by_cuts(score, (threshold, threshold))
        wholes.append(WholeSentence(text=sentence["text"], verdict=verdict, score=score))
    return PaperRule(verdict=combined(whole["verdict"] for whole in wholes), threshold=threshold, sentences=wholes)


def _untagged(span: Span) -> Parse:
    """Read a sentence that has no labels as one piece, which can only be removed whole."""
    words = (Word(one[0], span.start + one.start(), span.start + one.end(), "") for one in TOKEN.finditer(span.text))
    return Parse(span, "sound", tuple(words), ())


def _words_of(found: Sequence[Finding], plain: PlainAnswer, parses: Sequence[Parse]) -> set[Word]:
    places = [plain.in_text(*place) for finding in found for place in places_of(finding)]
    return {word for parse in parses for place in places for word in parse.between(*place)}


def _reply_word_at(place: Sequence[int], plain: PlainAnswer, parses: Sequence[Parse]) -> Word | None:
    """Return the yes, the no or the letter on which a claim is placed, if it is."""
    words = [word for parse in parses for word in parse.between(*plain.in_text(*place))]
    return words[0] if len(words) == 1 and (words[0].text in OPPOSITES or len(words[0].text) == 1) else None


def _answered_again(parse: Parse, reply: Word, kept: set[Word]) -> list[Edit]:
    """Turn a false yes or no round. A false letter stays, and so does the no of "No, I only hear drums"."""
    if reply.text not in OPPOSITES or (kept and reply.lower == "no"):
        return []
    if reply == parse.words[0] and kept.isdisjoint(parse.words):  # the rest only said the same again
        return [Edit(start=reply.start, end=parse.span.end, text=f"{OPPOSITES[reply.text]}.")]
    return [Edit(start=reply.start, end=reply.end, text=OPPOSITES[reply.text])]
