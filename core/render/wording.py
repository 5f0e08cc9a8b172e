"""These are the words of a result: its four verdicts, the one line that tells what was found, and models' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from core.claims import Claim, Finding, Sentence, findings
from core.english.answers import NEGATION
from core.english.sentences import capitalised, is_whole
from core.english.times import clock
from core.models import defaults
from core.models.adapters import LISTENERS
from core.records import TYPED
from core.records.methods import Record

State = Literal["hallucinated", "cannot_tell", "unchecked", "supported"]
Tone = Literal["good", "bad", "doubt", "plain"]

WORDS: dict[State, str] = {  # worst first
    "hallucinated": "Hallucinated",
    "cannot_tell": "In doubt",
    "unchecked": "Not checked",
    "supported": "Supported",
}
FAULTS = ("hallucinated", "cannot_tell")
TONES: dict[State, Tone] = {"hallucinated": "bad", "cannot_tell": "doubt", "unchecked": "plain", "supported": "good"}
OF_SOUNDS = {"hallucinated": "not in the soundtrack", "cannot_tell": "in doubt", "supported": "in the soundtrack"}
UNFINISHED = {"cancelled": "Stopped before it finished", "failed": "Could not finish"}
MODELS = {  # each with its name, and what it is
    **{spec: (profile.name, profile.about) for spec, profile in LISTENERS.items()},
    defaults.VIDEO_LLAMA: ("Video-LLaMA", "the paper’s model, which sees and hears"),
    defaults.SMALL_VISION: ("SmolVLM2-500M", "a small vision model"),
    defaults.SMALL_CHAT: ("SmolLM2-1.7B", "a small language model"),
    defaults.DETECTOR: ("DETR", "an object detector"),
    defaults.VQA: ("BLIP", "a second vision model"),
    defaults.QUICK: ("Built-in rules", "quick"),
}
TUNING = re.compile(r"(-(instruct|it|hf|chat))+$", re.IGNORECASE)


def headline(record: Record) -> str:
    """Return one short line, such as "2 of 5 sounds are not in the soundtrack". It quotes no user or model."""
    if record["stop"] in UNFINISHED:
        return UNFINISHED[record["stop"]]
    if record.get("declined"):
        return "The model declined to answer"
    if picture := record.get("cannot_judge"):
        return f"Cannot check {picture} without a judge"
    states = tally(record["sentences"])
    if not states:
        return "Could not be checked" if record["stop"] == "unreadable" else "No claim was found to check"
    if set(states) == {"unchecked"}:
        return "No claim could be checked"
    worst = next(iter(states))
    if worst == "unchecked":
        return f"No fault found, but {_share(states[worst], states.total(), 'claim')} not checked"

    checked = [finding["claim"] for finding in findings(record["sentences"]) if state_of(finding) != "unchecked"]
    if not all(map(_only_asserts_a_sound, checked)):
        return capitalised(f"{_share(states[worst], len(checked), 'claim')} {WORDS[worst].lower()}")
    if states["hallucinated"] == len(checked) > 1:
        none = "Neither sound" if len(checked) == 2 else f"None of the {len(checked)} sounds"
        return f"{none} is in the soundtrack"
    return capitalised(f"{_share(states[worst], len(checked), 'sound')} {OF_SOUNDS[worst]}")


def tone(record: Record) -> Tone:
    """Return what sort of news the headline is. It is good only if all was checked, and all is supported."""
    if record["stop"] in UNFINISHED or record.get("cannot_judge"):
        return "plain"
    return TONES[next(iter(tally(record["sentences"])), "unchecked")]


def tally(sentences: Sequence[Sentence]) -> Counter[State]:
    """Count the claims in each state, worst first. A sentence that was not checked counts as one."""
    states = [state_of(finding) for finding in findings(sentences)]
    states += ["unchecked" for sentence in sentences if sentence.get("unchecked")]
    return Counter(sorted(states, key=list(WORDS).index))


def score_line(record: Record) -> str:
    """Say what the score is, and how much of the answer it rests on."""
    if record["score"] is None:
        return ""
    return f"Score {record['score']:.2f} of 1, by its weakest claim; {record['share_checked']:.0%} of claims checked."


def state_of(finding: Finding) -> State:
    verdict = finding["verdict"]
    if verdict == "hallucinated" or verdict == "supported":
        return verdict
    return "unchecked" if finding.get("unchecked") else "cannot_tell"


def wording_of(claim: Claim) -> str:
    """Return a claim's words as they read away from their sentence."""
    words = claim["wording"]
    if claim["kind"] == "speech":
        return f"“{words}”"
    is_denied = claim["negated"] and claim["kind"] != "silence"
    if "?" in words:  # a bare yes or no has only the words of its question
        return f"a {'no' if is_denied else 'yes'} to “{words}”"
    if during := claim.get("during"):
        words += f" (at {clock(during[0])})"
    return f"{words} (denied)" if is_denied and not NEGATION.search(words) else words


def explanation(reason: str, question: str = "") -> str:
    """Join a sub-question and its reason. The reason why something was not checked is only a phrase."""
    sentence = reason if is_whole(reason) else f"{capitalised(reason)}."
    return f"{question} {sentence}".strip()


def short_name(spec: str) -> str:
    """Return a name such as "llava-1.5-7b" for `hf:llava-hf/llava-1.5-7b-hf`. A name that is no spec stays as it is."""
    if spec in MODELS:
        return MODELS[spec][0]
    kind, _, source = spec.partition(":")
    if kind == "function" and source:
        return source
    last_part = re.split(r"[/\\]", source.rstrip("/\\"))[-1]
    if kind in MODELS:
        return f"{short_name(kind)} ({last_part})"
    if kind in ("hf", "openai") and last_part:
        return TUNING.sub("", last_part)
    return spec


def introduced(spec: str) -> str:
    """Return a model's name as it first appears: with what it is, unless the user brought it."""
    return "{} ({})".format(*MODELS[spec]) if spec in MODELS else short_name(spec)


def byline(record: Record) -> str:
    """Say who wrote the answer."""
    author = record["answered_by"]
    if author != TYPED:
        return f"answered by {short_name(author)}"
    if "row" in record:
        return f"answer from row {record['row']}"
    return "typed answer"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _only_asserts_a_sound(claim: Claim) -> bool:
    """Return whether a false claim means a missing sound. With a time or an order, the sound may still be there."""
    is_placed = claim.get("during") or claim.get("part") or claim.get("after")
    return claim["kind"] == "sound" and not claim["negated"] and not is_placed


def _share(part: int, total: int, noun: str) -> str:
    """Return the subject and verb of a headline."""
    if total == 1:
        return "the claimed sound is" if noun == "sound" else "the claim is"
    if part == total:
        return f"both {noun}s are" if total == 2 else f"all {total} {noun}s are"
    return f"{part} of {total} {noun}s {'is' if part == 1 else 'are'}"
