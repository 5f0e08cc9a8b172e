"""These are the words of a result: its verdicts, the one line that tells what was found, and the names of models."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from core.claims import Claim, Finding, Sentence, counts, findings
from core.english.answers import NEGATION
from core.english.sentences import capitalised, is_whole
from core.models import defaults
from core.models.adapters import LISTENERS
from core.records import TYPED
from core.records.methods import Record

State = Literal["hallucinated", "cannot_tell", "unconfirmed", "unchecked", "supported"]
Tone = Literal["good", "bad", "doubt", "plain"]

WORDS: dict[State, str] = {  # worst first
    "hallucinated": "Hallucinated",
    "cannot_tell": "In doubt",
    "unconfirmed": "Not confirmed",
    "unchecked": "Not checked",
    "supported": "Supported",
}
UNFINISHED = {"cancelled": "Stopped before it finished", "failed": "Could not finish"}
NOT_READ = "no claim could be read"
NAMES = {
    **{spec: profile.name for spec, profile in LISTENERS.items()},
    "video-llama": "Video-LLaMA",
    defaults.SMALL_VISION: "SmolVLM2-500M",
    defaults.DETECTOR: "DETR",
}
TUNING = re.compile(r"(-(instruct|it|hf|chat))+$", re.IGNORECASE)


def headline(record: Record) -> str:
    """Return a line such as "2 of 5 sounds are not in the soundtrack". It quotes no user or model."""
    if record["stop"] in UNFINISHED:
        return UNFINISHED[record["stop"]]
    if record.get("declined"):
        return "The model declined to say what it hears"
    parts = (_found(record["sentences"]), _left_unchecked(record["sentences"]))
    if any(parts):
        return capitalised("; ".join(filter(None, parts)))
    return "Could not be checked" if record["stop"] == "unreadable" else "No claim was found to check"


def tone(record: Record) -> Tone:
    """Return what sort of news the headline is. It is good only if all was checked, and all is supported."""
    if record["stop"] in UNFINISHED:
        return "plain"
    states = _states(record["sentences"])
    if states["hallucinated"]:
        return "bad"
    if states["cannot_tell"]:
        return "doubt"
    return "good" if set(states) == {"supported"} and not _left_unchecked(record["sentences"]) else "plain"


def state_of(finding: Finding) -> State:
    verdict = finding["verdict"]
    if verdict == "hallucinated" or verdict == "supported":
        return verdict
    if finding.get("unchecked"):
        return "unchecked"
    return "unconfirmed" if finding.get("stands") or finding["claim"]["hedged"] else "cannot_tell"


def wording_of(claim: Claim) -> str:
    """Return a claim's words as they read away from their sentence."""
    if claim["kind"] == "speech":
        return f"“{claim['wording']}”"
    words = claim["wording"]
    is_denied = claim["negated"] and claim["kind"] != "silence"
    if "?" in words:  # a bare yes or no has only the words of its question
        return f"a {'no' if is_denied else 'yes'} to “{words}”"
    return f"{words} (denied)" if is_denied and not NEGATION.search(words) else words


def explanation(reason: str, question: str = "") -> str:
    """Join a sub-question and its reason. The reason why something was not checked is only a phrase."""
    sentence = reason if is_whole(reason) else f"{capitalised(reason)}."
    return f"{question} {sentence}".strip()


def short_name(spec: str) -> str:
    """Return a name such as "llava-1.5-7b" for `hf:llava-hf/llava-1.5-7b-hf`. A name that is no spec stays as it is."""
    if spec in NAMES:
        return NAMES[spec]
    kind, _, source = spec.partition(":")
    if kind == "function" and source:
        return source
    last_part = re.split(r"[/\\]", source.rstrip("/\\"))[-1]
    if kind in NAMES:
        return f"{NAMES[kind]} ({last_part})"
    if kind in ("hf", "openai") and last_part:
        return TUNING.sub("", last_part)
    return spec


def byline(record: Record) -> str:
    """Say who wrote the answer."""
    author = record.get("answered_by", TYPED)
    if author != TYPED:
        return f"answered by {short_name(author)}"
    if "row" in record:
        return f"answer from row {record['row']}"
    return "typed answer"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _states(sentences: Sequence[Sentence]) -> Counter[State]:
    return Counter(map(state_of, findings(sentences)))


def _found(sentences: Sequence[Sentence]) -> str:
    """The worst news about the claims that were checked."""
    states = _states(sentences)
    total = counts(sentences).total()
    if states["unchecked"] == total:
        return ""
    state = next(state for state in WORDS if states[state] and state != "unchecked")
    if not all(_only_asserts_a_sound(finding["claim"]) for finding in findings(sentences)):
        return f"{_share(states[state], total, 'claim')} {WORDS[state].lower()}"

    if states["hallucinated"] == total > 1:
        return f"{'neither sound' if total == 2 else f'none of the {total} sounds'} is in the soundtrack"
    news = {"hallucinated": "not in the soundtrack", "supported": "in the soundtrack"}.get(state, WORDS[state].lower())
    return f"{_share(states[state], total, 'sound')} {news}"


def _only_asserts_a_sound(claim: Claim) -> bool:
    """A claim that also gives a time or an order may be false of a sound that is there."""
    is_placed = claim.get("during") or claim.get("part") or claim.get("after")
    return claim["kind"] == "sound" and not claim["negated"] and not is_placed


def _share(part: int, total: int, noun: str) -> str:
    """The subject and verb of a headline."""
    if total == 1:
        return "the claimed sound is" if noun == "sound" else "the claim is"
    if part == total:
        return f"both {noun}s are" if total == 2 else f"all {total} {noun}s are"
    return f"{part} of {total} {noun}s {'is' if part == 1 else 'are'}"


def _left_unchecked(sentences: Sequence[Sentence]) -> str:
    """How much was not checked, and why."""
    whole = [sentence.get("reason", NOT_READ) for sentence in sentences if sentence.get("unchecked")]
    parts = [finding["reason"] for finding in findings(sentences) if state_of(finding) == "unchecked"]
    amounts = [counted(len(reasons), noun) for noun, reasons in (("sentence", whole), ("claim", parts)) if reasons]
    if not amounts:
        return ""
    verb = "was" if len(whole + parts) == 1 else "were"
    return f"{' and '.join(amounts)} {verb} not checked ({'; '.join(dict.fromkeys(whole + parts))})"
