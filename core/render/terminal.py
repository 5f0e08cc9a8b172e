"""A record as plain text."""

from collections.abc import Iterator

from core.claims import Finding
from core.english.edits import Edit
from core.english.sentences import is_whole
from core.hearing.profiles import profile_of
from core.records import TYPED
from core.records.dentist import Check, Comparison, ImageRecord, Round
from core.records.hear import TYPES, Control, PaperRule, SoundRecord, results_of
from core.render.wording import headline, short_name

VERDICT_WIDTH = len("hallucinated  ")
SOUND_NOTES = {"none": "The file has no sound track.", "silent": "The sound track is silent."}
NEXT_STEP = (
    'Ask about one sound (--question "Is there a dog barking?"), choose another --describer, '
    "or give an --answer to check."
)


def sound_lines(record: SoundRecord) -> Iterator[str]:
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


INDENT = "  "


CUT_OFF = "The answer is cut off, as it reached --max-new-tokens."


def indented(text: str) -> str:
    """Others' text with every line set in, so that none passes for a line of ours."""
    return "\n".join(f"{INDENT}{line}".rstrip() for line in text.splitlines())


def one_line(text: str) -> str:
    return " ".join(text.split())


IMAGE_VERDICT_WIDTH = len("unreadable  ")
COMPARISONS: dict[Comparison, str] = {
    "agrees": "The answer agrees with the steps.",
    "differs": "The answer differs from the steps.",
    "not_compared": "The answer was not compared with the steps.",
}


def image_lines(record: ImageRecord) -> Iterator[str]:
    yield one_line(headline(record))
    yield ""
    yield from _original(record)
    text = record["original"]
    for number, round_ in enumerate(record["rounds"], 1):
        if found := list(_round(round_, text)):
            yield f"\nRound {number}"
            yield from found
        text = round_["revised"] or ""
    yield ""
    yield from _notes(record)
    yield "Final answer:"
    yield indented(record["final"] or "(Nothing of the answer is left.)")


def _original(record: ImageRecord) -> Iterator[str]:
    yield f"Question ({record['category'] or 'no class'}): {one_line(record['question'])}"
    author = record.get("answered_by", TYPED)
    yield "Answer:" if author == TYPED else f"Answer, by {short_name(author)}:"
    yield indented(record["original"])
    if record.get("cut_off") and not is_whole(record["original"]):
        yield CUT_OFF


def _round(round_: Round, text: str) -> Iterator[str]:
    """What a round found, and what it changed in the `text` that went into it."""
    for check in round_["checks"]:
        yield from _check(check)
    if steps := round_["reasoning"]:
        yield from _quoted("Step by step (cut off)" if round_.get("cut_off") else "Step by step", steps)
    if comparison := round_.get("comparison"):
        yield INDENT + COMPARISONS[comparison]
    if round_["same"] is False:
        for edit in round_.get("edits", []):
            yield _edit(edit, text)


def _edit(edit: Edit, text: str) -> str:
    old = text[edit["start"] : edit["end"]].strip()
    new = edit["text"].strip()
    if not new:
        return _image_entry("removed", f'"{old}"')
    if not old:
        return _image_entry("added", f'"{new}"')
    return _image_entry("replaced", f'"{old}" with "{new}"')


def _check(check: Check) -> Iterator[str]:
    yield _image_entry(check["verdict"], f"{check['question']} {check['answer']}")
    if "open_question" in check:
        yield _image_entry("", f"{check['open_question']} {check.get('open_answer', '')}")
    if reason := check.get("reason"):
        yield _image_entry("", reason)


def _notes(record: ImageRecord) -> Iterator[str]:
    if unreadable := record.get("unreadable"):
        yield f'The reviewer\'s reply to "{unreadable["task"]}" could not be read:'
        yield indented(unreadable["reply"] or "(It was empty.)")
    if record["stop"] == "limit":
        yield "The answer was still changing at the last round, so the first round's result stands."
    if not (record.get("calibration") or record["settings"]["paper"]):
        yield "This model has no calibration, so its confidence is taken as it stands."
    yield from map(one_line, record.get("notes", []))


def _quoted(title: str, text: str) -> Iterator[str]:
    yield f"{INDENT}{title}:"
    yield indented(indented(text))


def _image_entry(label: str, text: str) -> str:
    return f"{INDENT}{label:<{IMAGE_VERDICT_WIDTH}}{one_line(text)}"
