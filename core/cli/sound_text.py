"""A check of sound, as plain text."""

from collections.abc import Iterator

from core.cli.terminal import CUT_OFF, INDENT, indented, one_line
from core.display.names import short_name
from core.display.summary import headline
from core.hearing.judgement import results_of
from core.hearing.profiles import profile_of
from core.hearing.record import Control, Finding, PaperRule, SoundRecord
from core.hearing.rivals import TYPES
from core.records import TYPED

VERDICT_WIDTH = len("hallucinated  ")
SOUND_NOTES = {"none": "The file has no sound track.", "silent": "The sound track is silent."}
NEXT_STEP = (
    'Ask about one sound (--question "Is there a dog barking?"), choose another --describer, '
    "or give an --answer to check."
)


def lines(record: SoundRecord) -> Iterator[str]:
    yield one_line(headline(record))
    if record.get("declined"):
        yield NEXT_STEP
    paragraphs = (_answer(record), _claims(record), _correction(record), _paper(record), _listeners(record))
    for paragraph in map(list, paragraphs):
        if paragraph:
            yield ""
            yield from paragraph
    if control := record.get("control"):
        yield ""
        yield from _control(control)


def _answer(record: SoundRecord) -> Iterator[str]:
    yield f"Question: {one_line(record['question'])}"
    yield f"{_author(record)}:"
    yield indented(record["answer"])
    if opening := record.get("opening"):
        yield f'We wrote "{opening}" for it, so that it would say what the scene sounds like.'
    if record.get("cut_off"):
        yield CUT_OFF
    if soundtrack := record.get("soundtrack"):
        yield f"The sound is that of {one_line(soundtrack['name'])}."
    if note := SOUND_NOTES.get(record["input"]["sound"]):
        yield note
    yield from map(one_line, record.get("notes", []))


def _author(record: SoundRecord) -> str:
    if record["answered_by"] == TYPED:
        return "Answer"
    name = short_name(record["answered_by"])
    if record["models"]["describer"].get("hears", True):
        return f"Answer, by {name}"
    return f"Answer, by {name}, which cannot hear"


def _claims(record: SoundRecord) -> Iterator[str]:
    for sentence in record["sentences"]:
        for finding in sentence["claims"]:
            yield _entry(finding["verdict"], _claim(finding))
            yield _entry("", _reason(finding))
        if sentence.get("unchecked"):
            yield _entry("not checked", sentence["text"])
            yield _entry("", "It seems to be about sound, but no claim could be read from it.")


def _claim(finding: Finding) -> str:
    claim = finding["claim"]
    remarks = []
    if claim["negated"]:
        remarks.append("denied")
    if claim["hedged"]:
        remarks.append("a guess")
    if finding["start"] is not None:
        remarks.append(f"best heard from {finding['start']:.1f} to {finding['end']:.1f} s")
    if not remarks:
        return claim["wording"]
    return f"{claim['wording']} ({'; '.join(remarks)})"


def _reason(finding: Finding) -> str:
    if kind := finding["type"]:
        return f"{finding['reason']} Probably type {kind}: {TYPES[kind]}."
    return finding["reason"]


def _correction(record: SoundRecord) -> Iterator[str]:
    corrected = record["corrected"]
    if corrected == "":
        yield "Suggested correction: nothing of the answer is left."
    elif corrected and corrected != record["answer"]:
        yield "Suggested correction:"
        yield indented(corrected)
    if clear := [sound["wording"] for sound in record.get("heard", []) if sound["clear"]]:
        yield f"What is heard: {'; '.join(clear)}."


def _paper(record: SoundRecord) -> Iterator[str]:
    """The published classifiers, whenever one ran."""
    for spec, result in results_of(record).items():
        if profile_of(spec).is_cosine:
            rule = result["paper_rule"]
            yield from _whole_sentences(f"The paper's rule ({spec}, cosine under {rule['threshold']:g})", rule)
        if head := result["paper_head"]:
            yield from _whole_sentences(f"The paper's trained head ({spec})", head)


def _whole_sentences(title: str, rule: PaperRule) -> Iterator[str]:
    yield f"{title}: {_words(rule['verdict'])}"
    for sentence in rule["sentences"]:
        score = "" if sentence["score"] is None else f" ({sentence['score']:.2f})"
        yield _entry(sentence["verdict"], sentence["text"] + score)


def _listeners(record: SoundRecord) -> Iterator[str]:
    results = results_of(record)
    panel = record.get("panel")
    if record["verdict"] != "no_claim":
        yield "Each listener alone:" if panel else f"{record['listener']} decided alone. Each listener says:"
        for spec, result in results.items():
            yield f"{INDENT}{spec}: {_words(result['verdict'])}"
        if panel and panel["unfitted"]:
            yield f"The weight of {' and '.join(panel['unfitted'])} is assumed. `calibrate hear` fits it."
    for outcome in record["listeners"].values():
        if "error" in outcome:
            yield one_line(str(outcome.get("error")))


def _control(control: Control) -> Iterator[str]:
    yield "Did it listen? Without the sound, it says:"
    yield indented(control["answer"])
    for claim in control["claims"]:
        yield _entry("also claimed" if claim["also_without_sound"] else "not claimed", claim["wording"])


def _entry(label: str, text: str) -> str:
    return f"{INDENT}{_words(label):<{VERDICT_WIDTH}}{one_line(text)}"


def _words(verdict: str) -> str:
    return verdict.replace("_", " ")
