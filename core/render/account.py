"""An account tells how a check reached its verdicts, through its listeners or through Dentist's rounds.

Only this part of the renderer asks which method made a record. The page and the terminal draw what it gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding, counts
from core.english.edits import differences, merged
from core.english.sentences import listed, sentences
from core.records.dentist import ImageRecord, Round
from core.records.hear import Control, Heard, PaperRule, Result, SoundRecord, results_of
from core.records.methods import Record
from core.render.marks import Mark, by_words, mark_of, marks_of
from core.render.wording import FAULTS, WORDS, counted, introduced, short_name

VERDICTS = {"no_claim": "No claim"} | {str(state): word for state, word in WORDS.items()}
CLASSES = {
    "perception": "A perception question: it asks what is in the picture, so each claim gets a sub-question.",
    "reasoning": "A reasoning question: it takes some thought, so it is worked through step by step.",
    None: "The question was given no class.",
}
OUTCOMES = {
    "corrected": "The answer was corrected.",
    "partly_corrected": "The answer was partly corrected.",
    "doubts_remain": "Nothing was edited.",
}
NO_SOUND = {"none": "This file has no sound track.", "silent": "The sound track is silent."}
ENDINGS = {
    "limit": "The answer was still changing in the last round, so the first round’s result stands.",
    "unreadable": "The model that writes the sub-questions twice gave a reply that could not be read.",
}


@dataclass(frozen=True)
class Quoted:
    """This is a model's own text."""

    text: str


Part = Mark | Quoted | str  # a string is a sentence of ours


@dataclass(frozen=True)
class Section:
    """A section is a titled part of an account. A round's `groups` hold its steps, and its `parts` sum them up."""

    title: str
    parts: Sequence[Part]
    groups: Sequence["Section"] = ()


@dataclass(frozen=True)
class Account:
    """An account is all that is said beside the marked answer.

    Its `summary` and `checked_by` stand under the first line, and its `caveats` under the answer. Its `sections` are
    in view, and its `details` are shown on request.
    """

    summary: Sequence[str]
    checked_by: str
    notes: Sequence[str]
    rounds: Sequence[Section] = ()
    sections: Sequence[Section] = ()
    details: Sequence[Section] = ()
    caveats: Sequence[str] = ()
    heard: Sequence[Heard] = ()


def account_of(record: Record) -> Account:
    if record["kind"] == "dentist":
        witnesses = [info["spec"] for role, info in record["models"].items() if role != "reviewer"]
        checked_by = _checked_by(record, witnesses)
        return Account([*_image_summary(record)], checked_by, [*_image_notes(record)], [*_rounds(record)])
    panel = record["panel"]
    return Account(
        summary=[*_sound_summary(record)],
        checked_by=_checked_by(record, panel["listeners"] if panel else [record["listener"] or ""]),
        notes=[*_sound_notes(record)],
        sections=[*_published_rules(record)],
        details=[_alone(spec, result) for spec, result in results_of(record).items() if counts(result["sentences"])],
        caveats=[*_caveats(record)],
        heard=[sound for sound in record["heard"] if sound["clear"]],
    )


def _checked_by(record: Record, specs: Sequence[str]) -> str:
    if judge := record["models"].get("judge"):
        own = ", which also wrote the answer" if judge.get("own_answer") else ""
        return f"Judged by {introduced(judge['spec'])}{own}."
    if not (any(specs) and counts(record["sentences"])):
        return ""
    return f"Checked by {listed([introduced(spec) for spec in specs])}."


def _sound_summary(record: SoundRecord) -> Iterator[str]:
    if soundtrack := record.get("soundtrack"):
        yield f"The sound is that of {soundtrack['name']}, not the clip’s own."
    if record["declined"]:
        yield "Ask it “Is a dog barking?”, choose a model that can hear, or type an answer to check."
    elif record["input"]["sound"] in NO_SOUND:
        yield NO_SOUND[record["input"]["sound"]]
    elif record["verdict"] == "no_claim":
        yield "Ask about one sound, such as “Is a dog barking?”, or type an answer that names one."


def _published_rules(record: SoundRecord) -> Iterator[Section]:
    for spec, result in results_of(record).items():
        if result["is_cosine"]:
            rule = result["paper_rule"]
            method = f"{introduced(spec)} scores whole sentences, which need {rule['threshold']:g}."
            yield _whole_sentences("The paper’s verdict", method, rule)
        if head := result["paper_head"]:
            yield _whole_sentences("Your trained head", "It judges whole sentences.", head)
    if control := record.get("control"):
        yield _control(control)


def _whole_sentences(title: str, method: str, rule: PaperRule) -> Section:
    lines = [
        Mark(sentence["verdict"], sentence["text"], _score(sentence["score"]))
        for sentence in rule["sentences"]
        if sentence["verdict"] != "no_claim"
    ]
    return Section(f"{title}: {VERDICTS[rule['verdict']].lower()}", [method, *lines])


def _control(control: Control) -> Section:
    claims = control["claims"]
    lines = [
        f"“{claim['wording']}” is claimed {'in silence too' if claim['also_without_sound'] else 'only with sound'}."
        for claim in claims
    ]
    repeated = sum(claim["also_without_sound"] for claim in claims)
    answer = f"{control['answer']} (cut off)" if control["cut_off"] else control["answer"]
    return Section(
        f"Did it listen? It claims {repeated} of its {counted(len(claims), 'sound')} over silence too",
        ["Asked the same over a silent soundtrack, it says:", Quoted(answer), *lines],
    )


def _score(score: float | None) -> str:
    return "" if score is None else f"Its score is {score:.2f}."


def _alone(spec: str, result: Result) -> Section:
    parts: list[Part] = [
        Mark(mark.state, mark.wording, _score(mark.finding.get("score"))) for mark in marks_of(result) if mark.finding
    ]
    low, high = result["scale"]
    parts += [
        f"Its scores go from about {low:g} to {high:g}, and a sound needs {result['threshold']:.2f}.",
        result["caveat"],
    ]
    if transcript := result["evidence"]["transcript"]:
        extent = ", of part of the clip" if result["evidence"].get("partial") else ""
        parts.append(f"Its transcript{extent}: “{transcript}”")
    if "asked" in result["evidence"]:
        return Section(f"{short_name(spec)} listened only for the sounds left open", parts)
    return Section(f"{short_name(spec)} alone: {VERDICTS[result['verdict']].lower()}", parts)


def _caveats(record: SoundRecord) -> Iterator[str]:
    describer = record["models"].get("describer")
    if describer and describer.get("hears") is False:
        yield f"{introduced(describer['spec'])} cannot hear, unlike the paper’s Video-LLaMA: it goes by the picture."
    elif describer and describer.get("sees") is False:
        yield "The model that answered was given the sound, and no picture."
    if record["opening"]:
        yield f"We began its reply with “{record['opening'].strip()}”."


def _sound_notes(record: SoundRecord) -> Iterator[str]:
    yield from record["notes"]
    for spec in record["panel"]["unfitted"] if record["panel"] else []:
        yield f"{short_name(spec)} has not been fitted to labelled clips, so it moves no verdict of ours."
    for spec, outcome in record["listeners"].items():
        if "error" in outcome and outcome.get("error") != record.get("error"):
            yield f"{introduced(spec)} did not listen. {outcome.get('error')}"


def _image_summary(record: ImageRecord) -> Iterator[str]:
    first = record["rounds"][0] if record["rounds"] else None
    if record.get("cannot_judge"):
        yield "The built-in models know only everyday photos. Name a strong model as the judge."
    elif record["stop"] in ENDINGS:
        yield ENDINGS[record["stop"]]
    elif first and "concluded" in first:
        yield first["concluded"]["reason"]
    elif record["settings"]["paper"]:
        yield "As published: every sub-answer is believed."
    if record["outcome"] in OUTCOMES:
        yield OUTCOMES[record["outcome"]]


def _rounds(record: ImageRecord) -> Iterator[Section]:
    """Tell each round by its faults and its changes. Steps that repeat the last round's are left out."""
    if not (record["category"] or record["rounds"]):
        return
    yield Section("How it was checked", [CLASSES[record["category"]]])
    text = record["original"]
    last_steps = None
    for number, round_ in enumerate(record["rounds"], 1):
        groups = _by_sentence(round_, text)
        if round_["reasoning"] and round_["reasoning"] != last_steps:
            groups.append(Section("The steps of reasoning", [*_steps(round_)]))
        faults = [line for line in map(_line, round_["checks"]) if isinstance(line, Mark) and line.state in FAULTS]
        yield Section(f"Round {number}", [*sorted(faults, key=lambda mark: mark.rank), *_changes(round_, text)], groups)
        text = round_["revised"] or text
        last_steps = round_["reasoning"]


def _by_sentence(round_: Round, text: str) -> list[Section]:
    """Group a round's checks under their sentences. While it runs, the one that was last asked about comes last."""
    checks = round_["checks"]
    if round_["same"] is not None:
        checks = sorted(checks, key=lambda check: check["claim"].get("span", [len(text)]))
    spans = sentences(text)
    groups: dict[str, list[Part]] = {}
    for check in checks:
        start, _ = check["claim"].get("span", (len(text), None))
        sentence = next((span.text for span in spans if start < span.end), "The answer as a whole")
        groups[sentence] = [*groups.pop(sentence, []), _line(check)]
    return [Section(sentence, lines) for sentence, lines in groups.items()]


def _line(check: Finding) -> Part:
    """Give a reply that is only believed as it stands, with no verdict."""
    return f"{check['question']} {check['answer']}" if check.get("believed") else mark_of(check)


def _steps(round_: Round) -> Iterator[Part]:
    yield Quoted(round_["reasoning"] or "")
    if round_.get("cut_off"):
        yield "The steps were cut off at the limit of their length."
    if premises := round_.get("premises"):
        yield "What the steps say is in the image:"
        yield from map(_line, premises)


def _changes(round_: Round, text: str) -> Iterator[str]:
    if round_["same"]:
        yield "Nothing changed, so the loop stopped."
    elif round_["revised"] is not None:
        edits = round_.get("edits") or differences(text, round_["revised"])
        for edit in (by_words(text, edit) for edit in merged(edits)):
            old = text[edit["start"] : edit["end"]].strip(",. \n")
            if new := edit["text"].strip(",. \n"):
                yield f"Replaced “{old}” with “{new}”." if old else f"Added “{new}”."
            elif old:
                yield f"Removed “{old}”."


def _image_notes(record: ImageRecord) -> Iterator[str]:
    if unreadable := record.get("unreadable"):
        yield f"Asked to {unreadable['task']}, it said: “{unreadable['reply']}”"
    yield from record["notes"]
    if record["models"] and not (record["calibration"] or record["settings"]["paper"] or "judge" in record["models"]):
        yield "This model has no calibration, so its confidence is taken as it stands."
