"""An account tells how a check reached its verdicts, through its listeners or through Dentist's rounds.

Only this part of the renderer asks which method made a record. The page and the terminal draw what it gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding, counts
from core.english.sentences import listed
from core.records.dentist import ImageRecord, Outcome, Round, Stop
from core.records.hear import TYPES, Control, Heard, Panel, PaperRule, Result, SoundRecord, results_of
from core.records.methods import Record
from core.render.marks import Mark, mark_of, marks_of
from core.render.wording import WORDS, short_name

VERDICTS = {"no_claim": "No claim"} | {str(state): word for state, word in WORDS.items()}
CLASSES = {
    "perception": "A perception question, so the answer is checked with sub-questions.",
    "reasoning": "A reasoning question, so the model is asked again, step by step.",
    None: "The question was given no class, so the answer gets both treatments.",
}
OUTCOMES: dict[Outcome, str] = {
    "corrected": "The answer was corrected.",
    "partly_corrected": "The answer was partly corrected.",
    "doubts_remain": "Nothing was edited.",
}
ENDINGS: dict[Stop, str] = {
    "converged": "changed no claim, so the loop stopped.",
    "limit": "was the last, and the answer was still changing, so the first round’s result stands.",
    "unreadable": "got a reply from the reviewer that could not be read, twice, so the last answer stands.",
}


@dataclass(frozen=True)
class VerdictLine:
    """A line gives a verdict in `word`, what it is on, and why."""

    state: str
    word: str
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Quoted:
    """This is a model's own text."""

    text: str


Part = VerdictLine | Quoted | str  # a string is a sentence of ours


@dataclass(frozen=True)
class Section:
    """A section is a titled part of an account. The page folds a detail away, and the terminal gives only its title."""

    title: str
    parts: Sequence[Part]
    is_detail: bool = False


@dataclass(frozen=True)
class Account:
    """An account is all that is said beside the marked answer.

    Its `summary` stands under the first line, and its `caveats` under the answer.
    """

    summary: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str]
    caveats: Sequence[str] = ()
    heard: Sequence[Heard] = ()


def account_of(record: Record) -> Account:
    if record["kind"] == "dentist":
        return Account([*_image_summary(record)], [*_rounds(record)], [*_image_notes(record)])
    return Account(
        summary=[*_sound_summary(record)],
        sections=[*_listeners(record)],
        notes=[*_sound_notes(record)],
        caveats=[*_caveats(record)],
        heard=[sound for sound in record.get("heard", []) if sound["clear"]],
    )


def _sound_summary(record: SoundRecord) -> Iterator[str]:
    if soundtrack := record.get("soundtrack"):
        yield f"The sound is that of {soundtrack['name']}, not the clip’s own."
    if record.get("declined"):
        yield "Ask it “Is a dog barking?”, choose a describer that can hear, or type an answer to check."
    elif record["input"]["sound"] == "none":
        yield "This file has no sound track."
    elif record["input"]["sound"] == "silent":
        yield "The sound track is silent."
    elif record["verdict"] == "no_claim":
        yield "Ask about one sound, such as “Is a dog barking?”, or type an answer that names one."
    elif record["listener"] and counts(record["sentences"]):
        panel = record.get("panel")
        yield f"Judged by {_names(panel['listeners'] if panel else [record['listener']])}."


def _listeners(record: SoundRecord) -> Iterator[Section]:
    results = results_of(record)
    for spec, result in results.items():
        if result.get("is_cosine"):
            rule = result["paper_rule"]
            method = f"{short_name(spec)} scores whole sentences, which need {rule['threshold']:g}."
            yield _whole_sentences("The paper’s verdict", method, rule)
        if head := result["paper_head"]:
            yield _whole_sentences("Your trained head", "It judges whole sentences.", head)
    if control := record.get("control"):
        yield _control(control)
    if counts(record["sentences"]):
        if panel := record.get("panel"):
            yield _together(record, panel)
        yield from (_alone(spec, result) for spec, result in results.items())


def _whole_sentences(title: str, method: str, rule: PaperRule) -> Section:
    lines = [
        VerdictLine(sentence["verdict"], VERDICTS[sentence["verdict"]], sentence["text"], _score(sentence["score"]))
        for sentence in rule["sentences"]
    ]
    return Section(f"{title}: {VERDICTS[rule['verdict']].lower()}", [method, *lines])


def _control(control: Control) -> Section:
    parts: list[Part] = [
        "Asked the same over a silent soundtrack, it says:",
        Quoted(control["answer"]),
    ]
    if control["cut_off"]:
        parts.append("This answer was cut off.")
    for claim in control["claims"]:
        if claim["also_without_sound"]:
            parts.append(VerdictLine("cannot_tell", "Also in silence", claim["wording"]))
        else:
            parts.append(VerdictLine("supported", "Only with sound", claim["wording"]))
    return Section("Did it listen?", parts)


def _together(record: SoundRecord, panel: Panel) -> Section:
    absent, present = panel["fit"]["cuts"]
    lines = [VerdictLine(mark.state, mark.word, mark.wording, _chance(mark)) for mark in marks_of(record)]
    cuts = f"A sound is absent under a chance of {absent:.0%}, and present from {present:.0%}."
    verdict = VERDICTS[record["verdict"] or "no_claim"]
    return Section(f"By the panel’s chances: {verdict.lower()}", [*lines, cuts], is_detail=True)


def _chance(mark: Mark) -> str:
    """Say how likely a sound is. No measurement is certain, so none is rounded to 0% or 100%."""
    if not mark.finding or (chance := mark.finding.get("chance")) is None:
        return ""
    likely = f"It is {min(0.99, max(0.01, chance)):.0%} likely to be there."
    kind = mark.finding.get("type")
    return f"{likely} Probably type {kind}: {TYPES[kind]}." if kind else likely


def _score(score: float | None) -> str:
    return "" if score is None else f"Its score is {score:.2f}."


def _alone(spec: str, result: Result) -> Section:
    parts: list[Part] = [
        VerdictLine(mark.state, mark.word, mark.wording, _score(mark.finding.get("score")))
        for mark in marks_of(result)
        if mark.finding
    ]
    parts.append(f"Its threshold is {result['threshold']:.2f}, in {result['unit']}. {result['caveat']}")
    if result["heard"]:
        parts.append(f"Its own guesses: {', '.join(sound['wording'] for sound in result['heard'])}.")
    if transcript := result["evidence"]["transcript"]:
        extent = ", of part of the clip" if result["evidence"].get("partial") else ""
        parts.append(f"Its transcript{extent}: “{transcript}”")
    if "asked" in result["evidence"]:
        return Section(f"{short_name(spec)} listened only for the sounds left open", parts, is_detail=True)
    parts.append(f"By the paper’s rule for whole sentences: {VERDICTS[result['paper_rule']['verdict']].lower()}.")
    return Section(
        f"{short_name(spec)} alone, by its own threshold: {VERDICTS[result['verdict']].lower()}", parts, is_detail=True
    )


def _caveats(record: SoundRecord) -> Iterator[str]:
    describer = record["models"].get("describer")
    if describer and describer.get("hears") is False:
        name = short_name(describer["spec"])
        yield f"{name} cannot hear, unlike the paper’s Video-LLaMA: it guesses from the picture."
    elif describer and describer.get("sees") is False:
        yield "This describer was given the sound, and no picture."
    if opening := record.get("opening"):
        yield f"We began its reply with “{opening.strip()}”."


def _sound_notes(record: SoundRecord) -> Iterator[str]:
    yield from record.get("notes", [])
    if (panel := record.get("panel")) and panel["unfitted"]:
        yield f"Without a fit, {_names(panel['unfitted'])} moves no verdict of ours. “calibrate hear” makes one."
    for spec, outcome in record["listeners"].items():
        if "error" in outcome and outcome.get("error") != record.get("error"):
            yield f"{short_name(spec)} did not listen. {outcome.get('error')}"


def _names(specs: Sequence[str]) -> str:
    return listed([short_name(spec) for spec in specs])


def _image_summary(record: ImageRecord) -> Iterator[str]:
    first = record["rounds"][0] if record["rounds"] else None
    if record["stop"] == "unreadable":
        yield "The reviewer’s reply could not be read."
    elif first and "concluded" in first:
        yield first["concluded"]["reason"]
    elif record["settings"]["paper"]:
        yield "As published: every sub-answer is believed."
    if record.get("outcome") in OUTCOMES:
        yield OUTCOMES[record["outcome"]]


def _rounds(record: ImageRecord) -> Iterator[Section]:
    if not (record["category"] or record["rounds"]):
        return
    yield Section("How it was checked", [CLASSES[record["category"]]])
    last_steps = None
    for number, round_ in enumerate(record["rounds"], 1):
        parts: list[Part] = [_line(check) for check in round_["checks"]]
        if round_["reasoning"] != last_steps:
            parts += _steps(round_)
        if round_["same"] is False:
            text = round_["revised"] or ""
            parts += ["The answer was revised."] if text == record["final"] else ["It was revised to:", Quoted(text)]
        if parts or round_["same"] is None:
            yield Section(f"Round {number}", parts)
        last_steps = round_["reasoning"]


def _line(check: Finding) -> VerdictLine:
    """Put the verdict on the claim's own words. Beside a yes or a no, it could read as its opposite."""
    if check.get("believed"):
        return VerdictLine("unchecked", "Believed", f"{check['question']} {check['answer']}")
    mark = mark_of(check)
    return VerdictLine(mark.state, mark.word, mark.wording, mark.reason)


def _steps(round_: Round) -> Iterator[Part]:
    if round_["reasoning"]:
        yield Quoted(round_["reasoning"])
    if round_.get("cut_off"):
        yield "The steps were cut off at the limit of their length."
    if premises := round_.get("premises"):
        yield "What the steps say is in the image:"
        yield from map(_line, premises)
    if conclusion := round_.get("conclusion"):
        yield f"The steps come to: {conclusion}"


def _image_notes(record: ImageRecord) -> Iterator[str]:
    if record["rounds"] and record["stop"] in ENDINGS:
        yield f"Round {len(record['rounds'])} {ENDINGS[record['stop']]}"
    if unreadable := record.get("unreadable"):
        yield f"Asked to {unreadable['task']}, it said: “{unreadable['reply']}”"
    yield from record.get("notes", [])
    if record["models"] and not (record.get("calibration") or record["settings"]["paper"]):
        yield "This model has no calibration, so its confidence is taken as it stands. “calibrate dentist” fits one."
