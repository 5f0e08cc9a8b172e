"""What a result says in words: the names of models, and the one line that tells what was found."""

import re
from collections import Counter
from typing import Literal

from core.claims import Verdict
from core.models import defaults
from core.records import TYPED
from core.records.dentist import ImageRecord, Outcome
from core.records.hear import SoundRecord
from core.render.marks import WORDS, Mark, State, marks_of

NAMES = {
    "ms-clap": "MS-CLAP",
    "laion-clap": "LAION-CLAP",
    "yamnet": "YAMNet",
    "whisper": "Whisper",
    "video-llama": "Video-LLaMA",
    defaults.SMALL_VISION: "SmolVLM2-500M",
    defaults.DETECTOR: "DETR",
}
TUNING = re.compile(r"(-(instruct|it|hf|chat))+$", re.IGNORECASE)


def short_name(spec: str) -> str:
    """Such as "llava-1.5-7b" for `hf:llava-hf/llava-1.5-7b-hf`. A name that is no spec is left as it is."""
    if spec in NAMES:
        return NAMES[spec]
    kind, _, source = spec.partition(":")
    last_part = re.split(r"[/\\]", source.rstrip("/\\"))[-1]
    if kind in NAMES:
        return f"{NAMES[kind]} ({last_part})"
    if kind in ("hf", "openai") and last_part:
        return TUNING.sub("", last_part)
    return spec


def byline(record: SoundRecord | ImageRecord) -> str:
    """Who wrote the answer."""
    author = record.get("answered_by", TYPED)
    if author != TYPED:
        return f"answered by {short_name(author)}"
    if "row" in record:
        return f"answer from row {record['row']}"
    return "typed answer"


Tone = Literal["good", "bad", "doubt", "mended", "plain"]

TRUE = {"sound": "in the soundtrack", "claim": "true of the soundtrack"}
FAULTS: tuple[State, ...] = ("struck", "replaced", "refuted", "doubt")
TONES: dict[Verdict | Outcome | None, Tone] = {
    "supported": "good",
    "hallucinated": "bad",
    "cannot_tell": "doubt",
    "no_fault_found": "good",
    "corrected": "mended",
    "partly_corrected": "mended",
    "doubts_remain": "doubt",
}


def headline(record: SoundRecord | ImageRecord) -> str:
    """Such as "2 of 5 sounds are not in the soundtrack". It holds no text of a user's or a model's."""
    if record["stop"] == "cancelled":
        return "Stopped before it finished"
    if record["stop"] == "failed":
        return "Could not finish"
    if record["kind"] == "hear":
        return _sound_headline(record)
    return _image_headline(record)


def tone(record: SoundRecord | ImageRecord) -> Tone:
    """What sort of news the headline is."""
    if record["stop"] in ("cancelled", "failed"):
        return "plain"
    if record["kind"] == "hear":
        return TONES.get(record["verdict"], "plain")
    return TONES.get(record.get("outcome"), "plain")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _sound_headline(record: SoundRecord) -> str:
    marks = marks_of(record)
    judged = [mark for mark in marks if mark.finding]
    if record.get("declined"):
        return "The model declined to say what it hears"
    if not judged:
        return "No claim could be read from this answer" if marks else "The answer claims no sound"

    states = Counter(mark.state for mark in judged)
    total = len(judged)
    noun = "sound" if all(map(_asserts_a_sound, judged)) else "claim"
    true = TRUE[noun]
    if states["struck"] == total == 2:
        return f"Neither {noun} is {true}"
    if states["struck"] == total > 2:
        return f"None of the {total} {noun}s is {true}"
    if states["struck"]:
        return f"{_share(states['struck'], total, noun)} not {true}"
    if record["verdict"] == "supported":
        return f"{_share(states['supported'], total, noun)} {true}"
    return f"{_share(states['doubt'], total, noun)} in doubt"


def _asserts_a_sound(mark: Mark) -> bool:
    return bool(mark.finding and mark.finding["claim"]["kind"] == "sound" and not mark.finding["claim"]["negated"])


def _share(part: int, total: int, noun: str) -> str:
    """The subject and verb of a headline."""
    if total == 1:
        return "The claimed sound is" if noun == "sound" else "The claim is"
    if part == total == 2:
        return f"Both {noun}s are"
    if part == total:
        return f"All {total} {noun}s are"
    return f"{part} of {total} {noun}s {'is' if part == 1 else 'are'}"


def _image_headline(record: ImageRecord) -> str:
    states = Counter(mark.state for mark in marks_of(record))
    match record.get("outcome"):
        case "corrected":
            return _with_counts("Corrected", states)
        case "partly_corrected":
            return _with_counts("Partly corrected", states)
        case "doubts_remain":
            return _with_counts("Doubts remain", states)
        case "no_fault_found" if states["supported"]:
            return f"No fault found in {counted(states['supported'], 'claim')}"
        case "no_fault_found":
            return "No fault found"
        case _:
            return "Could not be checked"


def _with_counts(outcome: str, states: Counter[State]) -> str:
    found = [state for state in FAULTS if states[state]]
    if not found:
        return outcome
    first = f"{counted(states[found[0]], 'claim')} {WORDS[found[0]].lower()}"
    others = [f"{states[state]} {WORDS[state].lower()}" for state in found[1:]]
    return f"{outcome}: {', '.join([first, *others])}"
